//! Requests for a model's file, which follow redirects and give up on silence.

use std::time::Duration;

use errand_net::{Error, ErrorCode, Http, Result, transport_error};
use reqwest::header::{LOCATION, RANGE};
use reqwest::{Method, Response};
use url::Url;

const MAX_REDIRECTS: usize = 5;
const STALL: Duration = Duration::from_secs(60);

/// Follows redirects, until one tells of the file that a HEAD asks about. No credential is sent, so any host will do.
pub(crate) async fn send(http: &Http, method: Method, url: &Url, from_byte: u64) -> Result<Response> {
    let mut url = url.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = http.client_for(&url)?.request(method.clone(), url.clone());
        if from_byte > 0 {
            request = request.header(RANGE, format!("bytes={from_byte}-"));
        }
        let response = unless_stalled(request.send()).await?.map_err(|error| transport_error(&url, error))?;
        let (status, headers) = (response.status(), response.headers());
        if status.is_success() || (method == Method::HEAD && headers.contains_key("x-linked-size")) {
            return Ok(response);
        }
        let next =
            headers.get(LOCATION).filter(|_| status.is_redirection()).and_then(|to| url.join(to.to_str().ok()?).ok());
        url = next
            .filter(|next| next.scheme() == "https" || url.scheme() == "http")
            .ok_or_else(|| refusal(&url, status.as_u16()))?;
    }
    Err(Error::new(ErrorCode::BadReply, "The address redirects more than 5 times."))
}

fn refusal(url: &Url, status: u16) -> Error {
    let (code, why) = match status {
        // The hub does not tell a private model from one that does not exist.
        401 | 403 => (
            ErrorCode::Auth,
            "The model does not exist, or needs a sign-in. If so, download it yourself and run `errand model use FILE`",
        ),
        404 => (ErrorCode::InvalidInput, "There is no such model"),
        429 => (ErrorCode::RateLimit, "The server is busy"),
        500.. => (ErrorCode::Server, "The server failed"),
        _ => (ErrorCode::BadReply, "The server did not send the file"),
    };
    Error::new(code, format!("{why} (HTTP {status} from {}).", url.host_str().unwrap_or_default()))
}

pub(crate) async fn unless_stalled<T>(work: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout(STALL, work)
        .await
        .map_err(|_| Error::new(ErrorCode::Timeout, "The server sent nothing for 60 s."))
}
