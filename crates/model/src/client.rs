use std::convert::Infallible;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use errand_net::{Breaker, Error, ErrorCode, Http, Result, retry_after_ms, transport_error};
use errand_vault::{ExposeSecret, KeyRef, Recipient, SecretString};
use futures_util::TryStreamExt;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use reqwest::{Body, Client, Response};
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

use crate::dialect::Dialect;
use crate::draft::Ending;
use crate::failure::classify;
use crate::preset::Preset;
use crate::settings::Resolved;
use crate::stream::{Read, read, stalled};
use crate::{Api, Asking, Draft, ModelSettings, Prompt, Server, Tariff, ToolSpec, chat, messages, responses};

const QUOTED_BYTES: usize = 800;
const MAX_ERROR_BYTES: usize = 64 << 10;
const DEFAULT_WINDOW: usize = 128_000;

/// What a caller hears while it waits for a reply.
pub enum Progress<'a> {
    /// From 0 to 1.
    Loading(f64),
    Text(&'a str),
}

pub struct Model {
    settings: ModelSettings,
    dialect: Arc<Dialect>,
    endpoint: Url,
    preset: Option<&'static Preset>,
    key: Option<KeyRef>,
    /// It has the real endpoint and key of a local model.
    server: Option<Box<dyn Server>>,
    http: Http,
    /// Built on first use, since it may load the system's TLS roots.
    client: OnceLock<Result<Client>>,
    tariff: OnceCell<Tariff>,
    /// The first of the profile's low reasoning settings that the provider has not refused.
    lowest: AtomicUsize,
    /// The model that the user named for the cheaper tiers.
    pub lite: Option<Arc<Model>>,
    /// For whoever retries, since only a failure that outlasts its retries counts.
    pub breaker: Breaker,
}

impl Model {
    pub fn new(settings: ModelSettings, http: &Http) -> Result<Self> {
        let Resolved { endpoint, api, preset, key, has_secret, profile } = settings.resolve()?;
        if has_secret || key.is_some() {
            http.check_can_carry_key(&endpoint)?;
        }
        key.iter().for_each(KeyRef::remember);
        let source = format!("{api} {}", endpoint.host_str().unwrap_or_default());
        Ok(Self {
            dialect: Arc::new(Dialect { api, model: settings.name.clone(), source, profile }),
            lite: settings.of_lite_model().map(|lite| Self::new(lite, http)).transpose()?.map(Arc::new),
            breaker: Breaker::new(format!("The model at {}", endpoint.origin().ascii_serialization())),
            server: None,
            http: http.clone(),
            client: OnceLock::new(),
            tariff: OnceCell::new(),
            lowest: AtomicUsize::new(0),
            settings,
            endpoint,
            preset,
            key,
        })
    }

    pub fn served_by(self, server: impl Server + 'static) -> Self {
        Self { server: Some(Box::new(server)), breaker: Breaker::new("The local model".into()), ..self }
    }

    /// Lets the redactor know a key that takes a wait to read, before any text that may hold it is stored.
    pub async fn learn_key(&self) {
        if let Some(KeyRef::Keyring { .. }) = self.key {
            // A failure is for the request to report.
            let _ = self.resolve_key().await;
        }
    }

    async fn resolve_key(&self) -> Result<Option<SecretString>> {
        let Some(key) = &self.key else { return Ok(None) };
        key.resolve(Recipient::Service(&self.endpoint), &self.http).await.map(Some)
    }

    pub fn settings(&self) -> &ModelSettings {
        &self.settings
    }

    pub fn window(&self) -> usize {
        let given = self.settings.context_tokens.or(self.dialect.profile.context_tokens);
        given.map_or(DEFAULT_WINDOW, |tokens| tokens.get() as usize)
    }

    pub fn is_small(&self) -> bool {
        self.dialect.is_small()
    }

    pub fn slots(&self) -> Option<NonZeroU32> {
        self.dialect.profile.slots
    }

    /// The longest reply that is ever paid for.
    pub fn most_output_tokens(&self) -> u64 {
        self.dialect.most_output_tokens()
    }

    pub async fn tariff(&self) -> &Tariff {
        let ModelSettings { price, name, .. } = &self.settings;
        self.tariff.get_or_init(|| Tariff::find(*price, name, &self.endpoint, self.preset)).await
    }

    /// Its name and where it is.
    pub fn identity(&self) -> String {
        format!("{} {}", self.endpoint.origin().ascii_serialization(), self.settings.name)
    }

    pub fn prompt(&self, system: &str, tools: &[ToolSpec]) -> Prompt {
        Prompt::new(self.dialect.clone(), system, tools)
    }

    /// Streams one reply into `draft`. Drop the future to cancel.
    pub async fn complete(
        &self,
        prompt: &mut Prompt,
        asking: Asking<'_>,
        draft: &mut Draft,
        mut hear: impl FnMut(Progress) + Send,
    ) -> Result<()> {
        // Thinking cannot be held to a schema, and a small model's is slow for what it adds.
        let is_thrifty = asking.is_thrifty || self.is_small();
        let asking = Asking { is_thrifty, choices: asking.choices.filter(|_| prompt.is_held), ..asking };
        let Some(server) = &self.server else {
            return self.ask_at(&self.endpoint, self.resolve_key().await?, prompt, asking, draft, hear).await;
        };
        let lease = server.lease(&mut |done| hear(Progress::Loading(done))).await?;
        match self.ask_at(&lease.endpoint, Some(lease.token), prompt, asking, draft, hear).await {
            Err(error) if error.code == ErrorCode::Transport => Err(server.cause_of_death().await.unwrap_or(error)),
            outcome => outcome,
        }
    }

    async fn ask_at(
        &self,
        endpoint: &Url,
        mut key: Option<SecretString>,
        prompt: &mut Prompt,
        asking: Asking<'_>,
        draft: &mut Draft,
        mut hear: impl FnMut(Progress),
    ) -> Result<()> {
        let (on_text, mut is_renewed) = (|text: &str| hear(Progress::Text(text)), false);
        let outcome = loop {
            let sending = self.send(endpoint, prompt, asking, text_of(key.as_ref()), &mut draft.is_billable);
            let refusal = match timeout(asking.idle, sending).await {
                Ok(Ok(response)) => break self.receive(response, prompt, asking, draft, on_text).await,
                Ok(Err(refusal)) => refusal,
                Err(_) => stalled(asking.idle),
            };
            // A token may be revoked before its time.
            match self.key.as_ref().zip(key.as_ref()).filter(|_| refusal.code == ErrorCode::Auth && !is_renewed) {
                Some((source, refused)) if source.discard(refused).await => {
                    (key, is_renewed) = (self.resolve_key().await?, true)
                }
                _ => break Err(refusal),
            }
        };
        outcome.map_err(|mut error| {
            error.message.truncate(error.message.floor_char_boundary(QUOTED_BYTES));
            error
        })
    }

    /// No list says which reasoning settings each model takes, so a refused one gives way to the next, and the last to
    /// none. A refusal costs nothing.
    async fn send(
        &self,
        endpoint: &Url,
        prompt: &mut Prompt,
        asking: Asking<'_>,
        key: Option<&str>,
        is_billable: &mut bool,
    ) -> Result<Response> {
        let lows = self.dialect.profile.low_reasoning.as_deref().filter(|_| asking.is_thrifty).unwrap_or_default();
        let mut rung = self.lowest.load(Ordering::Relaxed);
        loop {
            let body = prompt.close(&self.dialect.fields(asking, lows.get(rung)));
            match self.post(endpoint, &body, key, is_billable).await {
                Err(error) if error.code == ErrorCode::BadRequest && rung < lows.len() => rung += 1,
                sent => return sent.inspect(|_| _ = self.lowest.fetch_max(rung, Ordering::Relaxed)),
            }
        }
    }

    async fn post(
        &self,
        endpoint: &Url,
        body: &[Bytes],
        key: Option<&str>,
        is_billable: &mut bool,
    ) -> Result<Response> {
        let client = self.client.get_or_init(|| self.http.client_for(endpoint)).as_ref().map_err(Clone::clone)?;
        let post = || {
            let pieces: Vec<_> = body.iter().cloned().map(Ok::<_, Infallible>).collect();
            let request = client
                .post(endpoint.clone())
                .body(Body::wrap_stream(futures_util::stream::iter(pieces)))
                .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
                .header(ACCEPT, HeaderValue::from_static("text/event-stream"))
                .header(CONTENT_LENGTH, body.iter().map(Bytes::len).sum::<usize>());
            match self.dialect.api {
                Api::Messages => {
                    key.into_iter().fold(request.header("anthropic-version", "2023-06-01"), |request, key| {
                        request.header("x-api-key", key)
                    })
                }
                Api::Chat | Api::Responses => key.into_iter().fold(request, |request, key| request.bearer_auth(key)),
            }
            .send()
        };
        // A request that is dropped, stalls or is hung up on may be one that the provider is working on.
        *is_billable = true;
        let sent = match post().await {
            // A server may close a kept connection just as we use it again. llama-server does so after each stream.
            Err(error) if error.is_request() && !error.is_connect() => post().await,
            sent => sent,
        };
        *is_billable = !sent.as_ref().is_err_and(|error| error.is_connect() || error.is_builder());
        let response = sent.map_err(|error| match error.is_builder() {
            true => Error::new(ErrorCode::Auth, "The key holds a character that cannot be sent, such as a line break."),
            false => transport_error(endpoint, error),
        })?;
        let is_a = |kind: &[u8]| response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(kind));
        if response.status().is_success() && !is_a(b"application/json") && !is_a(b"text/html") {
            return Ok(response);
        }
        *is_billable = response.status().is_success();
        Err(refusal(response).await)
    }

    async fn receive(
        &self,
        response: Response,
        prompt: &Prompt,
        asking: Asking<'_>,
        draft: &mut Draft,
        on_text: impl FnMut(&str),
    ) -> Result<()> {
        let body = response.bytes_stream().map_err(|error| std::io::Error::other(error.without_url()));
        let dialect = &*self.dialect;
        let mut reader: Box<dyn Read> = match dialect.api {
            Api::Chat if prompt.is_held => Box::new(chat::HeldReader::default()),
            Api::Chat => Box::new(chat::Reader::default()),
            Api::Responses => Box::new(responses::Reader::default()),
            Api::Messages => Box::new(messages::Reader::new(prompt.prefix())),
        };
        let outcome = read(body, &mut *reader, draft, dialect, asking.idle, on_text).await;
        // llama-server calls a response complete even when the limit has cut it off.
        let is_at_limit =
            draft.usage.zip(dialect.limit(asking)).is_some_and(|(usage, limit)| usage.output_tokens >= limit);
        if dialect.api == Api::Responses && draft.ending == Some(Ending::Complete) && is_at_limit {
            draft.ending = Some(Ending::TokenLimit);
            return draft.check();
        }
        outcome
    }
}

fn text_of(key: Option<&SecretString>) -> Option<&str> {
    key.map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty())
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
    let status = (!status.is_success()).then_some(status.as_u16());
    let error = classify(status, &body);
    Error { retry_after_ms: retry_after_ms.or(error.retry_after_ms), ..error }
}
