//! Signing in to OpenRouter from a screen, which opens the page itself.

use std::sync::Arc;

use errand_model::ModelSettings;
use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, OpenBrowser, SecretUrl, keep_openrouter_key};
use parking_lot::Mutex;
use tokio::sync::{SetOnce, mpsc};
use tokio_util::sync::DropGuard;

use crate::Errand;

/// How the latest attempt has ended. Dropping it stops the attempt.
pub(crate) type SigningIn = Mutex<Option<(Arc<SetOnce<Result<KeyRef>>>, DropGuard)>>;

impl Errand {
    /// Returns the page to open. It replaces any attempt that is under way.
    pub(crate) async fn begin_sign_in(&self, base_url: Option<SecretUrl>) -> Result<String> {
        let provider = Some("openrouter".into());
        let site = ModelSettings { provider, base_url, name: "any".into(), ..Default::default() }.endpoint()?;
        let (show, mut pages) = mpsc::unbounded_channel();
        let browser: OpenBrowser = Arc::new(move |page| {
            let _ = show.send(page);
            Box::pin(async { Ok(()) })
        });
        let (outcome, stop, http) = (Arc::new(SetOnce::new()), self.scope.ended.child_token(), self.http.clone());
        *self.signing_in.lock() = Some((outcome.clone(), stop.clone().drop_guard()));
        let ended = outcome.clone();
        tokio::spawn(async move {
            let key = stop.run_until_cancelled(keep_openrouter_key(&site, &http, &browser)).await;
            let _ = ended.set(key.unwrap_or_else(|| Err(cancelled())));
        });
        match pages.recv().await {
            Some(page) => Ok(page.into()),
            None => Err(outcome.wait().await.clone().err().unwrap_or_else(cancelled)),
        }
    }

    /// Waits for the browser to come back. Returns where the key is kept.
    pub(crate) async fn finish_sign_in(&self) -> Result<KeyRef> {
        let outcome = self.signing_in.lock().as_ref().map(|(outcome, _)| outcome.clone());
        outcome.ok_or_else(cancelled)?.wait().await.clone()
    }

    pub(crate) fn cancel_sign_in(&self) {
        self.signing_in.lock().take();
    }
}

fn cancelled() -> Error {
    Error::new(ErrorCode::Cancelled, "The sign-in was cancelled.")
}
