//! A product's picture, fetched for a screen, so that the page itself may load nothing from anywhere.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use errand_net::{Error, ErrorCode, Result};

use crate::Errand;

const MAX_BYTES: usize = 4 << 20;
const WAIT: Duration = Duration::from_secs(10);
/// SVG is left out, since it is a document.
const KINDS: [&str; 5] = ["image/png", "image/jpeg", "image/webp", "image/gif", "image/avif"];

impl Errand {
    /// As a `data:` address. A seller chose `url`, so it may not be a private one.
    pub(crate) async fn picture(&self, url: &str) -> Result<String> {
        let no_picture = || Error::new(ErrorCode::BadReply, "There is no picture at that address.");
        let request = http::Request::get(url).header("accept", KINDS.join(",")).body(Vec::new());
        let http = self.http.clone().reading_at_most(MAX_BYTES);
        let fetching = http.fetch(request.map_err(|_| no_picture())?, true, |_| false);
        let reply = tokio::time::timeout(WAIT, fetching).await.map_err(|_| no_picture())??;
        let kind = reply.headers().get("content-type").and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let kind = KINDS.iter().find(|known| kind.starts_with(**known) && reply.status().is_success());
        Ok(format!("data:{};base64,{}", kind.ok_or_else(no_picture)?, BASE64_STANDARD.encode(reply.body())))
    }
}
