use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result, client_for, transport_error};
use errand_vault::{KeyRef, REDACTED};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response};
use secrecy::ExposeSecret;
use sse_stream::SseByteStream;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use crate::chat::ReplyBuilder;
use crate::failure::classify;
use crate::{Completion, ModelSettings, Prompt, ToolSpec};

/// Deltas that arrive within a frame of each other are handed on as one.
const MERGE_WINDOW: Duration = Duration::from_millis(16);
/// How long to wait for the body's end after `[DONE]`. Reading it lets the connection be used again.
const DRAIN_WAIT: Duration = Duration::from_millis(250);
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_STREAM_BYTES: usize = 256 << 20;

pub struct Model {
    settings: ModelSettings,
    endpoint: Url,
    /// Built on first use, since it may load the system's TLS roots.
    client: OnceLock<Result<Client>>,
}

impl Model {
    pub fn new(settings: ModelSettings) -> Result<Self> {
        Ok(Self { endpoint: settings.endpoint()?, settings, client: OnceLock::new() })
    }

    pub fn settings(&self) -> &ModelSettings {
        &self.settings
    }

    pub fn prompt(&self, system: &str, tools: &[ToolSpec]) -> Prompt {
        Prompt::new(&self.settings.name, system, tools)
    }

    /// Streams one reply, and fails if it stands still for `idle`. Drop the future to cancel.
    pub async fn complete(&self, prompt: &Prompt, idle: Duration, on_text: impl FnMut(&str)) -> Result<Completion> {
        let key = self.settings.api_key.as_ref().map(KeyRef::resolve).transpose()?;
        let key = key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty());
        let response = timeout(idle, self.send(prompt, key)).await.map_err(|_| stalled(idle))?;
        let completion = match response {
            Ok(response) => self.read(response, idle, on_text).await,
            Err(error) => Err(error),
        };
        completion.map_err(|mut error| {
            error.message = without_key(&error.message, key);
            error.cause = error.cause.map(|cause| without_key(&cause, key));
            error
        })
    }

    async fn send(&self, prompt: &Prompt, key: Option<&str>) -> Result<Response> {
        let client = self.client.get_or_init(|| client_for(&self.endpoint)).as_ref().map_err(Clone::clone)?;
        let post = || {
            let request = client.post(self.endpoint.clone()).body(prompt.body());
            let request = request.header(CONTENT_TYPE, "application/json").header(ACCEPT, "text/event-stream");
            key.into_iter().fold(request, RequestBuilder::bearer_auth).send()
        };
        let sent = match post().await {
            // A server may close a kept connection just as we use it again. llama-server does so after each stream.
            Err(error) if error.is_request() && !error.is_connect() => post().await,
            sent => sent,
        };
        let response = sent.map_err(|error| match error.is_builder() {
            true => Error::new(ErrorCode::Auth, "The key holds a character that cannot be sent, such as a line break."),
            false => transport_error(&self.endpoint, error),
        })?;
        let is_a = |kind: &[u8]| response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(kind));
        if response.status().is_success() && !is_a(b"application/json") && !is_a(b"text/html") {
            return Ok(response);
        }
        Err(refusal(response, key).await)
    }

    async fn read(&self, response: Response, idle: Duration, mut on_text: impl FnMut(&str)) -> Result<Completion> {
        let mut received = 0;
        let bytes = response.bytes_stream().map_err(reqwest::Error::without_url).map(|bytes| {
            let bytes = bytes.map_err(std::io::Error::other)?;
            received += bytes.len();
            match received > MAX_STREAM_BYTES {
                true => Err(std::io::Error::other("the reply is over 256 MB")),
                false => Ok(bytes),
            }
        });
        let mut events = pin!(SseByteStream::new(bytes));
        let mut reply = ReplyBuilder::new(&self.settings.name);
        let (mut shown, mut is_merging, mut moved_at) = (0, false, Instant::now());
        // One timer serves both the merge window and the idle deadline, and is not touched for each delta.
        let mut timer = pin!(sleep(idle));
        while !reply.is_done() {
            tokio::select! {
                biased;
                event = events.next() => {
                    let Some(event) = event else { break };
                    let event = event.map_err(|error| {
                        Error::new(ErrorCode::Transport, "The connection to the model broke mid-reply.").caused_by(&error)
                    })?;
                    if reply.push(event.data.as_deref().unwrap_or_default())? {
                        moved_at = Instant::now();
                    }
                    if !is_merging && reply.text().len() > shown {
                        is_merging = true;
                        timer.as_mut().reset(moved_at + MERGE_WINDOW);
                    }
                }
                () = &mut timer => {
                    if std::mem::take(&mut is_merging) {
                        on_text(&reply.text()[shown..]);
                        shown = reply.text().len();
                    } else if moved_at.elapsed() >= idle {
                        return Err(stalled(idle));
                    }
                    timer.as_mut().reset(moved_at + idle);
                }
            }
        }
        if is_merging {
            on_text(&reply.text()[shown..]);
        }
        let _ = timeout(DRAIN_WAIT, events.count()).await;
        reply.finish()
    }
}

fn stalled(idle: Duration) -> Error {
    Error::new(ErrorCode::Timeout, format!("The model sent nothing for {} s.", idle.as_secs_f64()))
}

/// Providers quote a refused key back. A short one is a placeholder, such as `ollama`, and is left alone.
fn without_key(text: &str, key: Option<&str>) -> String {
    key.filter(|key| key.len() >= 12).map_or_else(|| text.into(), |key| text.replace(key, REDACTED))
}

async fn refusal(mut response: Response, key: Option<&str>) -> Error {
    let status = response.status();
    let wait = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.trim().parse::<f64>().ok());
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    // The key goes before the body is shortened, which could leave part of it behind.
    let body = without_key(&String::from_utf8_lossy(&body), key);
    if status.is_success() && !body.contains("\"error\"") {
        return Error::new(ErrorCode::BadReply, "The server did not stream a reply. Check the model's address.");
    }
    let status = Some(status.as_u16()).filter(|_| !status.is_success());
    Error { retry_after_ms: wait.map(|seconds| (seconds * 1000.0) as u64), ..classify(status, &body) }
}
