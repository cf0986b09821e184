use errand_guard::remember;
use errand_net::{Error, ErrorCode, Http, Result};
use oauth2::PkceCodeChallenge;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::{KeyRef, Keyring, OpenBrowser, Recipient, SignIn};

const KEY_NAME: &str = "openrouter";

#[derive(Deserialize)]
struct Granted {
    key: SecretString,
}

/// Signs in at `site`, and puts the key in the keyring. Drop the future to cancel.
pub async fn keep_openrouter_key(site: &Url, http: &Http, open: &OpenBrowser) -> Result<KeyRef> {
    // A keyring that cannot be used is found out before a key is made for nothing.
    Keyring::system().has(KEY_NAME).await?;
    let key = sign_in(site, http, open).await?;
    Keyring::system().set(KEY_NAME, key, Some(Recipient::Service(site))).await?;
    Ok(KeyRef::Keyring { keyring: KEY_NAME.into() })
}

/// OpenRouter's PKCE flow, which gives an ordinary API key.
async fn sign_in(site: &Url, http: &Http, open: &OpenBrowser) -> Result<SecretString> {
    http.check_can_carry_key(site)?;
    let at = |path| site.join(path).map_err(|_| Error::new(ErrorCode::InvalidOptions, "That is not a site's address."));
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    // The flow has no `state`, so it is the path that no other page can guess.
    let attempt = SignIn::begin("localhost", 0, &uuid::Uuid::new_v4().simple().to_string()).await?;
    let mut page = at("/auth")?;
    let query = [
        ("callback_url", attempt.callback.as_str()),
        ("code_challenge", challenge.as_str()),
        ("code_challenge_method", "S256"),
    ];
    page.query_pairs_mut().extend_pairs(query);

    let returned = attempt.visit(page, open).await?;
    let code = returned.query_pairs().find(|(name, _)| name == "code").map(|(_, code)| code);
    let code = code.ok_or_else(|| Error::new(ErrorCode::Cancelled, "The sign-in was declined."))?;
    let body = json!({ "code": code, "code_verifier": verifier.secret(), "code_challenge_method": "S256" });
    let request = http::Request::post(at("/api/v1/auth/keys")?.as_str()).header("content-type", "application/json");
    let reply = http
        .fetch(request.body(body.to_string().into()).expect("a URL and JSON make a request"), false, |_| true)
        .await?;
    let granted = serde_json::from_slice::<Granted>(reply.body()).ok().filter(|_| reply.status().is_success());
    let refused =
        || Error::new(ErrorCode::Auth, format!("OpenRouter gave no key ({}). Sign in again.", reply.status()));
    granted.map(|granted| granted.key).inspect(|key| remember(key.expose_secret())).ok_or_else(refused)
}
