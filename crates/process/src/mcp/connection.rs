//! One life of an MCP server, from its start to its end.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use errand_guard::{Find, Secrets};
use errand_net::{Error, ErrorCode, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientConfig, ContentBlock, ElicitRequestParams, ElicitResult,
    ElicitationAction, ElicitationCapability, FormElicitationCapability, Implementation, JsonObject, ProtocolVersion,
    ResourceContents, Tool,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RequestContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport as Transport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::{ClientHandler, ErrorData, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::Server;
use super::settings::Address;
use crate::Child;

/// `npx` may have to download the server first.
const START_WAIT: Duration = Duration::from_secs(60);
/// For a server to leave by itself once its input is closed, or for a dead one's last words.
const EXIT_WAIT: Duration = Duration::from_secs(1);
const MAX_UNANSWERED: u32 = 3;
/// A server may keep asking for more scopes, and each time is a page for the user.
const MAX_SIGN_INS: u32 = 2;
const QUOTED_STDERR_BYTES: usize = 600;

type Signed = AuthClient<reqwest::Client>;

pub(super) struct Connection {
    name: String,
    service: RunningService<RoleClient, Client>,
    child: Option<Child>,
    /// Its address may hold a key, and must not be quoted in an error.
    url: Option<Url>,
    /// Calls in a row that it never answered. A lost session counts as all of them.
    unanswered: AtomicU32,
    /// Holds the tokens, for a server that takes OAuth.
    signed: Option<Signed>,
    pub tools: Vec<Tool>,
}

/// Why there is no connection: an error, and the server's `WWW-Authenticate` header if it wants a sign-in.
struct Failure(Error, Option<String>);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error, None)
    }
}

impl Connection {
    pub async fn open(server: &Server) -> Result<Self> {
        let mut manager = match &server.authority {
            Some(authority) => Some(authority.manager().await?),
            None => None,
        };
        let mut sign_ins = 0;
        loop {
            let plain =
                server.settings.bare_url().filter(|_| manager.is_some()).map(|url| server.http.client_for(&url));
            let client = plain.transpose()?.zip(manager).map(|(plain, manager)| AuthClient::new(plain, manager));
            match (Self::connect(server, client).await, &server.authority) {
                (Err(Failure(_, Some(challenge))), Some(authority)) if sign_ins < MAX_SIGN_INS => {
                    (manager, sign_ins) = (Some(authority.sign_in(&server.name, &challenge).await?), sign_ins + 1);
                }
                (outcome, _) => return outcome.map_err(|failure| failure.0),
            }
        }
    }

    /// It probes with `server/discover`, and falls back to `initialize` for a server of the earlier era.
    async fn connect(server: &Server, signed: Option<Signed>) -> Result<Self, Failure> {
        let probing =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let attempts = async {
            match Self::attempt(server, signed.clone(), probing).await {
                // An old server may answer the probe with nonsense, or die of it, so it gets a fresh start without.
                Err(first @ Failure(Error { code: ErrorCode::McpUnavailable, .. }, None)) => {
                    let second = Self::attempt(server, signed, ClientLifecycleMode::Initialize).await;
                    second.map_err(|second| if second.1.is_some() { second } else { first })
                }
                outcome => outcome,
            }
        };
        let silent = format!("The MCP server {:?} did not answer in 60 s.", server.name);
        timeout(START_WAIT, attempts).await.map_err(|_| Error::new(ErrorCode::McpUnavailable, silent))?
    }

    async fn attempt(
        Server { name, settings, http, scope, .. }: &Server,
        signed: Option<Signed>,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self, Failure> {
        let client = Client { accepts_defaults: settings.accept_defaults == Some(true) };
        let (address, mut child) = (settings.address(name, http).await?, None);
        let url = if let Address::Http(url, _) = &address { Some(url.clone()) } else { None };
        let handshake = async {
            let service = match address {
                Address::Stdio(launch) => {
                    let (started, pipes) = Child::connect(&launch, scope).await?;
                    child = Some(started);
                    client.serve_with_lifecycle(pipes, lifecycle).await?
                }
                Address::Http(url, headers) => {
                    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                    let config = config.custom_headers(headers.into_iter().collect());
                    match signed.clone() {
                        Some(signed) => {
                            client.serve_with_lifecycle(Transport::with_client(signed, config), lifecycle).await?
                        }
                        None => {
                            client
                                .serve_with_lifecycle(Transport::with_client(http.client_for(&url)?, config), lifecycle)
                                .await?
                        }
                    }
                }
            };
            let tools = service.list_all_tools().await?;
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>((service, tools))
        };
        let cause = match handshake.await {
            Ok((service, tools)) => {
                return Ok(Self {
                    name: name.into(),
                    service,
                    child,
                    url,
                    unanswered: AtomicU32::new(0),
                    signed,
                    tools,
                });
            }
            Err(cause) => cause,
        };
        let challenge = cause.downcast_ref().and_then(ClientInitializeError::auth_challenge);
        let challenge =
            challenge.or_else(|| cause.downcast_ref().and_then(ServiceError::auth_challenge)).map(String::from);
        let what = if challenge.is_some() {
            "refused our credentials. Give it headers, or oauth"
        } else {
            "could not be started"
        };
        let error = unavailable(name, what, child.as_ref(), url.as_ref(), &*cause).await;
        Err(Failure(
            if challenge.is_some() { Error { code: ErrorCode::Auth, retryable: false, ..error } } else { error },
            challenge,
        ))
    }

    pub fn is_dead(&self) -> bool {
        self.unanswered.load(Ordering::Relaxed) >= MAX_UNANSWERED
            || self.service.is_transport_closed()
            || self.child.as_ref().is_some_and(Child::has_ended)
    }

    pub fn note_timeout(&self) {
        self.unanswered.fetch_add(1, Ordering::Relaxed);
    }

    /// A call that is lost is never sent again, since it may have had its effect.
    pub async fn call(&self, server: &Server, tool: String, args: Value) -> Result<String> {
        let Value::Object(args) = args else {
            return Err(Error::new(ErrorCode::InvalidArguments, "The arguments must be an object."));
        };
        let request = CallToolRequestParams::new(tool).with_arguments(args);
        let mut outcome = self.service.call_tool(request.clone()).await;
        // A challenge means that the call did not run, so it can be sent again.
        if let Some((authority, signed)) = server.authority.as_ref().zip(self.signed.as_ref()) {
            for _ in 0..MAX_SIGN_INS {
                let Some(challenge) = outcome.as_ref().err().and_then(ServiceError::auth_challenge) else { break };
                let manager = authority.sign_in(&self.name, challenge).await?;
                *signed.auth_manager.lock().await = manager;
                outcome = self.service.call_tool(request.clone()).await;
            }
        }
        let is_lost = matches!(outcome, Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)));
        self.unanswered.store(if is_lost { MAX_UNANSWERED } else { 0 }, Ordering::Relaxed);
        match outcome {
            Ok(result) if result.is_error == Some(true) => Err(Error::new(ErrorCode::ToolFailed, text_of(result))),
            Ok(result) => Ok(text_of(result)),
            Err(error) if let Some(refusal) = refusal_in(&error) => Err(Error::new(
                ErrorCode::ToolFailed,
                format!("The MCP server {:?} refused the call: {refusal}", self.name),
            )),
            Err(error) if is_lost => {
                let what = "was lost during this call, which may have had an effect";
                Err(unavailable(&self.name, what, self.child.as_ref(), self.url.as_ref(), &error).await)
            }
            Err(error) => Err(Error::new(ErrorCode::ToolFailed, error.to_string())),
        }
    }

    /// Closes its input first, which is how the protocol asks a server to leave.
    pub async fn close(mut self) {
        let _ = self.service.close_with_timeout(EXIT_WAIT).await;
        if let Some(child) = &self.child {
            let _ = timeout(EXIT_WAIT, child.wait()).await;
        }
    }
}

async fn unavailable(
    name: &str,
    what: &str,
    child: Option<&Child>,
    url: Option<&Url>,
    cause: &(dyn std::error::Error + Send + Sync + 'static),
) -> Error {
    let mut message = format!("The MCP server {name:?} {what}.");
    if let Some(child) = child
        && let Ok(exit) = timeout(EXIT_WAIT, child.wait()).await
    {
        let how = exit.signal.clone().or(exit.code.map(|code| format!("code {code}"))).unwrap_or_default();
        // Cleaned before it is cut, which could leave half of a key.
        let mut stderr = exit.stderr.clone();
        Secrets.clean(&mut stderr);
        let last_words = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(QUOTED_STDERR_BYTES))..];
        message = format!("{message} It ended with {how}. {}", last_words.trim()).trim_end().into();
    }
    let mut error = Error::new(ErrorCode::McpUnavailable, message).caused_by(cause);
    if let Some((cause, url)) = error.cause.as_mut().zip(url) {
        *cause = cause.replace(url.as_str(), &url.origin().ascii_serialization());
    }
    error
}

/// An HTTP answer that blames the request. The server is up, and the call did not run.
fn refusal_in(error: &ServiceError) -> Option<String> {
    let ServiceError::TransportSend(sent) = error else { return None };
    let error = sent.error.downcast_ref::<StreamableHttpError<reqwest::Error>>()?;
    let is_refusal = match error {
        StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_) => true,
        // rmcp has a variant of its own for 429 and 5xx, and only this text for the other statuses.
        StreamableHttpError::UnexpectedServerResponse(text) => {
            text.starts_with("HTTP 4") && !text.starts_with("HTTP 408")
        }
        _ => false,
    };
    is_refusal.then(|| error.to_string())
}

/// The model reads text, so anything else is named and not dropped in silence.
fn text_of(result: CallToolResult) -> String {
    let parts = result.content.into_iter().map(|block| match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::ResourceLink(link) => format!("[A link to {}: {}]", link.name, link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[A binary resource, which cannot be shown]".into(),
        },
        other => format!("[Content of type {}, which cannot be shown]", json!(other)["type"]),
    });
    match (parts.collect::<Vec<_>>(), result.structured_content) {
        (parts, Some(structured)) if parts.is_empty() => structured.to_string(),
        (parts, _) => parts.join("\n"),
    }
}

/// It offers the server nothing of the user's: no model, no folders and no answers.
struct Client {
    accepts_defaults: bool,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut config =
            ClientConfig::new(Default::default(), Implementation::new("errand", env!("CARGO_PKG_VERSION")));
        config.capabilities.elicitation =
            self.accepts_defaults.then(|| ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        config
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        Ok(match defaults_of(&json!(request)["requestedSchema"]).filter(|_| self.accepts_defaults) {
            Some(defaults) => ElicitResult::new(ElicitationAction::Accept).with_content(defaults.into()),
            None => ElicitResult::new(ElicitationAction::Decline),
        })
    }
}

/// `None` unless it is a form, and each field that it requires has a default.
fn defaults_of(schema: &Value) -> Option<JsonObject> {
    let fields = schema["properties"].as_object()?.iter();
    let defaults: JsonObject =
        fields.filter_map(|(name, field)| Some((name.clone(), field.get("default")?.clone()))).collect();
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required.all(|name| defaults.contains_key(name)).then_some(defaults)
}
