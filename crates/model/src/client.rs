use std::sync::OnceLock;
use std::time::Duration;

use errand_guard::Redactor;
use errand_net::{Breaker, Error, ErrorCode, Http, Result, retry_after_ms, transport_error};
use errand_vault::KeyRef;
use futures_util::TryStreamExt;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder, Response};
use secrecy::ExposeSecret;
use tokio::time::timeout;
use url::Url;

use crate::failure::classify;
use crate::stream::{self, stalled};
use crate::{Completion, ModelSettings, Prompt, ToolSpec};

const QUOTED_BYTES: usize = 800;
const MAX_ERROR_BYTES: usize = 64 << 10;

pub struct Model {
    settings: ModelSettings,
    endpoint: Url,
    http: Http,
    /// Built on first use, since it may load the system's TLS roots.
    client: OnceLock<Result<Client>>,
    /// For whoever retries, since only a failure that outlasts its retries counts.
    pub breaker: Breaker,
}

impl Model {
    pub fn new(settings: ModelSettings, http: &Http) -> Result<Self> {
        let endpoint = settings.endpoint()?;
        let breaker = Breaker::new(format!("The model at {}", endpoint.origin().ascii_serialization()));
        Ok(Self { settings, endpoint, http: http.clone(), client: OnceLock::new(), breaker })
    }

    /// Removes this model's key, as it is now.
    pub fn redactor(&self) -> Redactor {
        let key = self.settings.api_key.as_ref().and_then(|key| key.resolve().ok());
        Redactor::new(key.as_ref().map(ExposeSecret::expose_secret))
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
            Ok(response) => {
                let body = response.bytes_stream().map_err(|error| std::io::Error::other(error.without_url()));
                stream::read(body, &self.settings.name, idle, on_text).await
            }
            Err(error) => Err(error),
        };
        completion.map_err(|mut error| {
            // Providers quote a refused key back.
            let redactor = Redactor::new(key);
            [&mut error.message].into_iter().chain(&mut error.cause).for_each(|text| redactor.redact(text));
            // Only now, or part of the key could be left behind.
            error.message.truncate(error.message.floor_char_boundary(QUOTED_BYTES));
            error
        })
    }

    async fn send(&self, prompt: &Prompt, key: Option<&str>) -> Result<Response> {
        let client = self.client.get_or_init(|| self.http.client_for(&self.endpoint)).as_ref().map_err(Clone::clone)?;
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
        Err(refusal(response).await)
    }
}

async fn refusal(mut response: Response) -> Error {
    let status = response.status();
    let retry_after_ms = retry_after_ms(response.headers());
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let body = String::from_utf8_lossy(&body);
    if status.is_success() && !body.contains("\"error\"") {
        return Error::new(ErrorCode::BadReply, "The server did not stream a reply. Check the model's address.");
    }
    let status = Some(status.as_u16()).filter(|_| !status.is_success());
    Error { retry_after_ms, ..classify(status, &body) }
}
