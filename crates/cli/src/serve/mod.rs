//! The app's UI, commands and events over HTTP, on loopback.

mod access;
mod metrics;

use std::convert::Infallible;
use std::future::IntoFuture;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use access::Access;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use errand_api::{Errand, Error, ErrorCode, Result, from_json};
use futures_util::stream;
use serde_json::json;
use tokio::net::TcpListener;

use crate::terminal;

const MAX_COMMAND_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

#[derive(rust_embed::Embed)]
#[folder = "../../ui/dist"]
#[allow_missing = true]
struct Ui;

pub async fn run(data_dir: PathBuf, Args { port }: Args) -> Result<()> {
    let failed = |error| Error::new(ErrorCode::Transport, format!("Could not serve on port {port}.")).caused_by(&error);
    let errand = Arc::new(Errand::open_saved(&data_dir).await?);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
    let access = Arc::new(Access::new(listener.local_addr().map_err(failed)?.port()));
    let app = Router::new()
        .route("/api/command", post(command))
        .route("/api/events", get(events))
        .route("/metrics", get(scrape))
        .fallback(get(asset))
        .with_state(errand.clone())
        .layer(DefaultBodyLimit::max(MAX_COMMAND_BYTES))
        .layer(middleware::from_fn_with_state(access.clone(), access::check));

    terminal::note("Open this address in a browser. It works until you press Ctrl-C.");
    terminal::line(&access.url());
    let served = tokio::select! {
        served = axum::serve(listener, app).into_future() => served.map_err(failed),
        Ok(()) = tokio::signal::ctrl_c() => Ok(()),
    };
    errand.close().await;
    served
}

async fn command(State(errand): State<Arc<Errand>>, body: String) -> Response {
    let reply = async { errand.execute(from_json(&body, ErrorCode::InvalidInput)?).await };
    reply.await.map_or_else(failure, |reply| Json(reply).into_response())
}

async fn scrape(State(errand): State<Arc<Errand>>) -> Response {
    let show = |status| ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::encode(&status)).into_response();
    errand.status().await.map_or_else(failure, show)
}

fn failure(error: Error) -> Response {
    let status = match error.code {
        ErrorCode::InvalidInput | ErrorCode::InvalidOptions => StatusCode::BAD_REQUEST,
        ErrorCode::QueueFull => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    let retry_after = error.retry_after_ms.map(|ms| [(RETRY_AFTER, ms.div_ceil(1000))]);
    (status, retry_after, Json(error)).into_response()
}

/// One JSON array of events a line.
async fn events(State(errand): State<Arc<Errand>>) -> Response {
    let lines = stream::unfold(errand.feed(), |mut feed| async move {
        let batch = feed.next_batch().await?;
        Some((Ok::<_, Infallible>(format!("{}\n", json!(batch))), feed))
    });
    ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
}

async fn asset(uri: Uri) -> Response {
    let path = if uri.path() == "/" { "index.html" } else { &uri.path()[1..] };
    match Ui::get(path) {
        Some(file) => ([(CONTENT_TYPE, file.metadata.mimetype().to_owned())], file.data).into_response(),
        None if path == "index.html" => {
            (StatusCode::NOT_FOUND, "The UI is not built. Run `npm run build`.").into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
