use errand_guard::{REDACTED, remember};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;
use url::Url;

/// Whether a parameter, a header or a variable has a name that is given to keys.
pub fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    ["key", "token", "secret", "auth", "sig", "pass", "credential", "cookie"].iter().any(|word| name.contains(word))
}

/// An address. Its password and its query are never shown.
#[derive(Clone, Deserialize, TS)]
#[serde(from = "String")]
#[ts(type = "string")]
pub struct SecretUrl(String);

impl From<String> for SecretUrl {
    fn from(address: String) -> Self {
        Self(address.trim().into())
    }
}

impl SecretUrl {
    /// As it was written, for storing.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Also says whether it holds a credential, which the redactor then knows.
    pub fn parse(&self) -> Option<(Url, bool)> {
        let url = Url::parse(&self.0).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let has_secret = remember_all_in(&url);
        Some((url, has_secret))
    }

    /// For an address of another scheme, which is parsed elsewhere.
    pub fn remember(&self) {
        Url::parse(&self.0).iter().for_each(|url| _ = remember_all_in(url));
    }
}

/// Says whether it holds any credential.
fn remember_all_in(url: &Url) -> bool {
    let named = url.query_pairs().filter(|(name, _)| names_secret(name));
    let password = credential_in(url).map(|password| percent_decode_str(password).decode_utf8_lossy());
    named.map(|(_, value)| value).chain(password).map(|secret| remember(&secret)).count() > 0
}

/// A user's name with no password is how some services take a key.
fn credential_in(url: &Url) -> Option<&str> {
    url.password().or(Some(url.username()).filter(|name| !name.is_empty()))
}

impl std::fmt::Debug for SecretUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Ok(url) = Url::parse(&self.0) else { return f.write_str(REDACTED) };
        if credential_in(&url).is_none() && url.query().is_none() {
            return f.write_str(&self.0);
        }
        let user = match (url.password(), credential_in(&url)) {
            (Some(_), _) => format!("{}:{REDACTED}@", url.username()),
            (None, name) => name.map(|_| format!("{REDACTED}@")).unwrap_or_default(),
        };
        let query = url.query().map(|_| format!("?{REDACTED}")).unwrap_or_default();
        write!(f, "{}://{user}{}{query}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
    }
}

impl Serialize for SecretUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:?}"))
    }
}
