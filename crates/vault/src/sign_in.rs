//! The part that sign-in flows share: a browser is sent to a service, which sends it back to a loopback address.

use std::future::IntoFuture;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Uri;
use errand_net::{Error, ErrorCode, Result};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, MutexGuard, SetOnce};
use url::Url;

/// As long as OpenRouter's code lasts.
const WAIT: Duration = Duration::from_secs(600);

static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

/// Shows the user a page to sign in at. An error cancels the sign-in.
pub type OpenBrowser = Arc<dyn Fn(Url) -> Pin<Box<dyn Future<Output = Result<()>> + Send>> + Send + Sync>;

/// One attempt. Dropping it cancels it, and closes its port.
pub struct SignIn {
    pub callback: Url,
    listener: TcpListener,
    _turn: MutexGuard<'static, ()>,
}

impl SignIn {
    /// Waits for any other attempt to end. Port 0 is any free one.
    pub async fn begin(host: &str, port: u16, path: &str) -> Result<Self> {
        let turn = ONE_AT_A_TIME.lock().await;
        let failed =
            |error| Error::new(ErrorCode::Auth, "Could not listen for the browser's return.").caused_by(&error);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let port = listener.local_addr().map_err(failed)?.port();
        let callback = format!("http://{host}:{port}/{path}").parse().expect("our own address is a URL");
        Ok(Self { callback, listener, _turn: turn })
    }

    /// Opens `page`, and returns the address that the browser comes back to, the first time that it does.
    pub async fn visit(self, page: Url, open: &OpenBrowser) -> Result<Url> {
        let cancelled = |message| Error::new(ErrorCode::Cancelled, message);
        if !matches!(page.scheme(), "http" | "https") {
            return Err(Error::new(ErrorCode::AddressRefused, "The sign-in page is not a web address."));
        }
        let query = Arc::new(SetOnce::new());
        let (heard, returned) = (query.clone(), query.clone());
        let page_back = async move |uri: Uri| {
            let _ = heard.set(uri.query().map(String::from));
            "You can close this page and go back to Errand. 可以关闭此页，回到 Errand。"
        };
        let app = Router::new().route(self.callback.path(), axum::routing::get(page_back));
        let serving = axum::serve(self.listener, app).with_graceful_shutdown(async move { _ = returned.wait().await });
        let opening = async {
            open(page).await?;
            query.wait().await;
            // A browser may hold a spare connection open, and the server would wait for that.
            tokio::time::sleep(Duration::from_millis(250)).await;
            Ok(())
        };
        tokio::select! {
            _ = serving.into_future() => {}
            opened = opening => opened?,
            () = tokio::time::sleep(WAIT) => return Err(cancelled("Nobody signed in within 10 minutes.")),
        }
        let mut returned = self.callback;
        returned.set_query(query.get().and_then(Option::as_deref));
        Ok(returned)
    }
}
