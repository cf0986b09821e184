use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use errand_net::{Error, ErrorCode, Http, Result};
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{AuthType, ClientId, ClientSecret, RequestTokenError, Scope, TokenResponse, TokenUrl};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tokio::sync::Mutex;
use tokio::time::Instant;
use ts_rs::TS;
use url::Url;

use crate::{KeyRef, Recipient};

/// A token is renewed this long before its end, so that it does not expire on the way.
const MARGIN: Duration = Duration::from_secs(60);
const UNSTATED_LIFE: Duration = Duration::from_secs(3600);

/// OAuth 2 client credentials. The token stays in memory, and is renewed before it expires and when it is refused.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ClientCredentials {
    #[ts(type = "string")]
    token_url: Url,
    client_id: String,
    pub(crate) client_secret: KeyRef,
    scope: Option<String>,
    /// Sends the secret in the request's body, for a server that does not take HTTP Basic.
    secret_in_body: Option<bool>,
    #[serde(skip)]
    token: Mutex<Option<Granted>>,
}

#[derive(Debug)]
struct Granted {
    token: SecretString,
    renew_at: Instant,
    /// A hash of the secret that got it. A token must not outlast a secret that is replaced or removed.
    for_secret: u64,
}

impl KeyRef {
    pub fn client_credentials(token_url: Url, client_id: String, client_secret: Self, scope: &str) -> Self {
        let (scope, secret_in_body, token) = (Some(scope.into()), None, Mutex::default());
        Self::OAuth {
            oauth: ClientCredentials { token_url, client_id, client_secret, scope, secret_in_body, token }.into(),
        }
    }
}

impl ClientCredentials {
    /// Callers that come together share one request.
    pub(crate) async fn token(&self, http: &Http) -> Result<SecretString> {
        let secret = self.client_secret.resolve(Recipient::Service(&self.token_url), http).await?;
        let for_secret = BuildHasherDefault::<DefaultHasher>::default().hash_one(secret.expose_secret());
        let mut held = self.token.lock().await;
        if let Some(held) = held.as_ref().filter(|it| Instant::now() < it.renew_at && it.for_secret == for_secret) {
            return Ok(held.token.clone());
        }
        let granted = self.request(&secret, http).await?;
        let life = granted.expires_in().unwrap_or(UNSTATED_LIFE).min(UNSTATED_LIFE * 24);
        let token = SecretString::from(granted.access_token().secret().as_str());
        *held =
            Some(Granted { token: token.clone(), renew_at: Instant::now() + life - MARGIN.min(life / 2), for_secret });
        Ok(token)
    }

    pub(crate) async fn discard(&self, refused: &SecretString) {
        self.token.lock().await.take_if(|held| held.token.expose_secret() == refused.expose_secret());
    }

    async fn request(&self, secret: &SecretString, http: &Http) -> Result<BasicTokenResponse> {
        let client = BasicClient::new(ClientId::new(self.client_id.clone()))
            .set_client_secret(ClientSecret::new(secret.expose_secret().trim().into()))
            .set_auth_type(if self.secret_in_body == Some(true) { AuthType::RequestBody } else { AuthType::BasicAuth })
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()));
        let http = http.clone();
        let send = move |request| {
            let http = http.clone();
            async move {
                let reply = http.fetch(request, false, |_| true).await?;
                match reply.status().as_u16() {
                    429 | 500.. => {
                        Err(Error::new(ErrorCode::Server, format!("The token service failed ({}).", reply.status())))
                    }
                    _ => Ok(reply.map(with_token_type)),
                }
            }
        };
        let request = client.exchange_client_credentials().add_scopes(self.scope.clone().map(Scope::new));
        request.request_async(&send).await.map_err(|error| match error {
            RequestTokenError::Request(error) => error,
            error => {
                Error::new(ErrorCode::Auth, "The token service refused the client's id or secret.").caused_by(&error)
            }
        })
    }
}

/// The standard requires the field, and not every service sends it.
fn with_token_type(body: Vec<u8>) -> Vec<u8> {
    let Ok(serde_json::Value::Object(mut fields)) = serde_json::from_slice(&body) else { return body };
    fields.entry("token_type").or_insert("bearer".into());
    serde_json::Value::Object(fields).to_string().into()
}
