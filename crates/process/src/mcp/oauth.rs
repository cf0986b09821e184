//! OAuth for an MCP server. rmcp speaks the protocol; this gives it our HTTP client, the keyring and a browser.

use std::sync::Arc;

use errand_guard::remember;
use errand_net::{Error, ErrorCode, Http, Result};
use errand_vault::{ExposeSecret, KeyRef, Keyring, OpenBrowser, Recipient, SignIn};
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession, ClientCredentialsConfig,
    CredentialStore, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRedirectPolicy, OAuthHttpRequest,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

/// How to sign in to an MCP server. With no `clientId`, Errand registers itself.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct McpOAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<KeyRef>,
    /// Signs in as the client itself, with no browser. It needs `clientId` and `clientSecret`.
    pub client_credentials: Option<bool>,
    /// The address of a client metadata document, for servers that take one as the client's id.
    pub client_metadata_url: Option<String>,
    /// Default: those that the server asks for.
    pub scopes: Option<Vec<String>>,
    /// The port of `http://127.0.0.1:PORT/callback`, for a client that is registered with one. Default: any.
    pub redirect_port: Option<u16>,
    /// Keeps tokens in memory, and not in the keyring, so each start signs in again.
    pub in_memory: Option<bool>,
}

pub(super) struct Authority {
    settings: McpOAuth,
    http: Guarded,
    tokens: Tokens,
    browser: Option<OpenBrowser>,
    /// The scopes asked for so far, which a step up must keep.
    scopes: Mutex<Vec<String>>,
}

impl Authority {
    pub fn new(name: &str, url: Url, settings: McpOAuth, http: &Http, browser: Option<OpenBrowser>) -> Self {
        let is_kept = settings.in_memory != Some(true) && settings.client_credentials != Some(true);
        // Two data folders may each have a server of this name.
        let key = format!("mcp/{name}/{}", &url[url::Position::BeforeHost..url::Position::AfterPort]);
        let key = is_kept.then(|| key.replace(|c: char| !c.is_alphanumeric() && !"./:".contains(c), "-"));
        let tokens = Tokens { key, server: url.clone(), held: Arc::default() };
        let scopes = Mutex::new(settings.scopes.clone().unwrap_or_default());
        Self { settings, http: Guarded { http: http.clone(), server: url }, tokens, browser, scopes }
    }

    /// With the tokens that we have, if any.
    pub async fn manager(&self) -> Result<AuthorizationManager> {
        let mut manager = self.new_manager().await?;
        self.tokens.load_from_keyring().await?;
        manager.initialize_from_store().await.map_err(failed)?;
        Ok(manager)
    }

    /// Answers the server's `WWW-Authenticate` challenge, and returns a manager with new tokens.
    pub async fn sign_in(&self, name: &str, challenge: &str) -> Result<AuthorizationManager> {
        let mut manager = self.new_manager().await?;
        let metadata = manager.resolve_metadata_from_challenge(Some(challenge)).await.map_err(failed)?.metadata;
        // A secret in the keyring is bound to the service that issues tokens, so the MCP server cannot name another.
        let token_service = metadata.token_endpoint.parse().map_err(|error| failed(AuthError::UrlError(error)))?;
        let client_secret = match &self.settings.client_secret {
            Some(secret) => Some(secret.resolve(Recipient::Service(&token_service), &self.http.http).await?),
            None => None,
        };
        let (client_id, client_secret) =
            (self.settings.client_id.clone(), client_secret.map(|it| it.expose_secret().to_owned()));
        manager.set_metadata(metadata);
        let scopes = self.widened_scopes(&manager);

        if self.settings.client_credentials == Some(true) {
            let incomplete =
                || Error::new(ErrorCode::InvalidOptions, "clientCredentials needs clientId and clientSecret.");
            let (client_id, client_secret) = client_id.zip(client_secret).ok_or_else(incomplete)?;
            let resource = Some(self.resource().into());
            let config = ClientCredentialsConfig::ClientSecret { client_id, client_secret, scopes, resource };
            manager.configure_client_credentials(&config).map_err(failed)?;
            manager.exchange_client_credentials(&config).await.map_err(failed)?;
            return Ok(manager);
        }
        let Some(browser) = &self.browser else {
            let message = format!(
                "The MCP server {name:?} needs a sign-in. Run `errand key login --mcp {name}`, or give onSignIn."
            );
            return Err(Error::new(ErrorCode::Auth, message));
        };
        let attempt = SignIn::begin("127.0.0.1", self.settings.redirect_port.unwrap_or(0), "callback").await?;
        let mut request =
            AuthorizationRequest::new(attempt.callback.as_str()).with_client_name("Errand").with_scopes(scopes);
        (request.client_id, request.client_secret) = (client_id, client_secret);
        request.client_metadata_url.clone_from(&self.settings.client_metadata_url);
        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| failed(error))?;
        let page = session.auth_url.parse().map_err(|error| failed(AuthError::UrlError(error)))?;
        session.handle_callback_url(attempt.visit(page, browser).await?.as_str()).await.map_err(failed)?;
        Ok(session.auth_manager)
    }

    fn widened_scopes(&self, manager: &AuthorizationManager) -> Vec<String> {
        let mut scopes = self.scopes.lock();
        let granted = self.tokens.held.lock().iter().flat_map(|it| it.granted_scopes.clone()).collect::<Vec<_>>();
        let is_first = scopes.is_empty() || !granted.is_empty();
        let asked = if is_first { manager.select_scopes(None, &[]) } else { Vec::new() };
        scopes.extend(granted.into_iter().chain(asked));
        scopes.sort_unstable();
        scopes.dedup();
        scopes.clone()
    }

    /// The server's address, without any credential that it holds.
    fn resource(&self) -> Url {
        let mut url = self.http.server.clone();
        url.set_query(None);
        url
    }

    async fn new_manager(&self) -> Result<AuthorizationManager> {
        let manager = AuthorizationManager::new_with_oauth_http_client(self.resource(), Arc::new(self.http.clone()));
        let mut manager = manager.await.map_err(failed)?;
        manager.set_credential_store(self.tokens.clone());
        Ok(manager)
    }
}

fn failed(error: AuthError) -> Error {
    Error::new(ErrorCode::Auth, "Could not sign in to the MCP server.").caused_by(&error)
}

/// The server chooses where we go to sign in, so it may lead to no private host but its own.
#[derive(Clone)]
struct Guarded {
    http: Http,
    server: Url,
}

impl OAuthHttpClient for Guarded {
    fn execute(
        &self,
        OAuthHttpRequest { request, redirect_policy, .. }: OAuthHttpRequest,
    ) -> OAuthHttpClientFuture<'_> {
        let follows = redirect_policy == OAuthHttpRedirectPolicy::Follow;
        Box::pin(async move { Ok(self.http.fetch(request, follows, |url| url.host() == self.server.host()).await?) })
    }
}

/// rmcp asks for the tokens at every request, so the keyring is read only when a connection is made.
#[derive(Clone)]
struct Tokens {
    /// Their name in the keyring, if they are kept there.
    key: Option<String>,
    server: Url,
    held: Arc<Mutex<Option<StoredCredentials>>>,
}

impl Tokens {
    async fn load_from_keyring(&self) -> Result<()> {
        if let Some(key) = &self.key
            && Keyring::system().has(key).await?
        {
            let stored = Keyring::system().resolve(key, Recipient::Service(&self.server)).await?;
            self.hold(serde_json::from_str(stored.expose_secret()).ok());
        }
        Ok(())
    }

    fn hold(&self, credentials: Option<StoredCredentials>) {
        let tokens = &json!(credentials)["token_response"];
        ["access_token", "refresh_token"].iter().filter_map(|name| tokens[name].as_str()).for_each(remember);
        *self.held.lock() = credentials;
    }
}

#[async_trait::async_trait]
impl CredentialStore for Tokens {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.held.lock().clone())
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let stored = json!(credentials).to_string().into();
        self.hold(Some(credentials));
        let Some(key) = &self.key else { return Ok(()) };
        Keyring::system().set(key, stored, Some(Recipient::Service(&self.server))).await.map_err(unstored)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.hold(None);
        let Some(key) = &self.key else { return Ok(()) };
        Keyring::system().unset(key).await.map(drop).map_err(unstored)
    }
}

fn unstored(error: Error) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}
