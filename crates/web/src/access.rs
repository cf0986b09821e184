//! Keeps out other users of this computer, and other sites open in the browser.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

const RESPONSE_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    // The page's address holds the token, and must not follow a link to a shop.
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub struct Access {
    hosts: [String; 2],
    token: String,
}

impl Access {
    pub fn new(port: u16) -> Self {
        // A browser leaves the default port out.
        let port = if port == 80 { String::new() } else { format!(":{port}") };
        let token = uuid::Uuid::new_v4().simple().to_string();
        Self { hosts: ["127.0.0.1", "localhost"].map(|name| format!("{name}{port}")), token }
    }

    pub fn url(&self) -> String {
        format!("http://{}/?token={}", self.hosts[0], self.token)
    }

    fn refusal(&self, request: &Request) -> Option<(StatusCode, &'static str)> {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        // A site whose name resolves to 127.0.0.1 still sends that name.
        let Some(host) = header(header::HOST).filter(|host| self.hosts.iter().any(|ours| ours == host)) else {
            return Some((StatusCode::FORBIDDEN, "This host name is not served."));
        };
        if header(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Some((StatusCode::FORBIDDEN, "Other sites may not call Errand."));
        }
        // No cookie is used, because a browser would send it to every other port of this computer too.
        let token = match request.uri().path() {
            // The page's own scripts and styles hold no data, and a browser cannot add a token to them.
            path if path.starts_with("/assets/") => return None,
            "/" => request.uri().query().and_then(|query| query.split('&').find_map(|it| it.strip_prefix("token="))),
            _ => header(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")),
        };
        let is_ours = bool::from(token.unwrap_or_default().as_bytes().ct_eq(self.token.as_bytes()));
        (!is_ours).then_some((StatusCode::UNAUTHORIZED, "Open the whole address that you were given, with its token."))
    }
}

pub async fn check(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let mut response = match access.refusal(&request) {
        Some(refusal) => refusal.into_response(),
        None => next.run(request).await,
    };
    response.headers_mut().extend(RESPONSE_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
