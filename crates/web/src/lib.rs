//! The UI, its commands and its events over HTTP, on loopback: the app in a browser, and a host's inspector.

mod access;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;

use access::Access;
use axum::body::Body;
use axum::extract::rejection::StringRejection;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use errand_api::{Command, Errand, Error, ErrorCode, MAX_JSON_BYTES, Result, Role, from_json, too_much_json};
use futures_util::future::BoxFuture;
use futures_util::stream;
use serde_json::{Value, json};
use tokio::net::TcpListener;

#[derive(rust_embed::Embed)]
#[folder = "../../ui/dist"]
#[allow_missing = true]
struct Ui;

/// What a visitor may do.
#[derive(Clone, Copy)]
pub struct Screen {
    role: Role,
    execute: fn(&Errand, Command) -> BoxFuture<Result<Value>>,
}

pub const APP: Screen = Screen { role: Role::Owner, execute: Errand::execute };
pub const INSPECTOR: Screen = Screen { role: Role::Inspector, execute: Errand::inspect };

/// Returns the address to open, and the work of serving it, which never ends. `more` routes need the same token.
pub async fn listen(
    errand: Arc<Errand>,
    screen: Screen,
    port: u16,
    more: Router,
) -> Result<(String, BoxFuture<'static, ()>)> {
    let failed = |error| Error::new(ErrorCode::Transport, format!("Could not serve on port {port}.")).caused_by(&error);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
    let access = Arc::new(Access::new(listener.local_addr().map_err(failed)?.port()));
    let url = access.url() + if screen.role == Role::Inspector { "&view=inspector" } else { "" };
    let app = Router::new()
        .route("/api/command", post(command))
        .route("/api/events", get(events))
        .fallback(get(asset))
        .with_state((errand, screen))
        .merge(more)
        .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
        .layer(middleware::from_fn_with_state(access, access::check));
    Ok((url, Box::pin(async { _ = axum::serve(listener, app).await })))
}

async fn command(
    State((errand, screen)): State<(Arc<Errand>, Screen)>,
    body: Result<String, StringRejection>,
) -> Response {
    let body = match body {
        Ok(body) => body,
        Err(refusal) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            return (refusal.status(), Json(too_much_json(ErrorCode::InvalidInput))).into_response();
        }
        Err(refusal) => return failure(Error::new(ErrorCode::InvalidInput, refusal.body_text())),
    };
    // By itself, so that a page which is closed or reloaded leaves no change half made.
    let reply =
        tokio::spawn(async move { (screen.execute)(&errand, from_json(&body, ErrorCode::InvalidInput)?).await });
    let panicked = |error| Error::new(ErrorCode::Internal, "The command failed.").caused_by(&error);
    reply.await.map_err(panicked).flatten().map_or_else(failure, |reply| Json(reply).into_response())
}

pub fn failure(error: Error) -> Response {
    let status = match error.code {
        ErrorCode::InvalidInput | ErrorCode::InvalidOptions => StatusCode::BAD_REQUEST,
        ErrorCode::QueueFull => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    let retry_after = error.retry_after_ms.map(|ms| [(RETRY_AFTER, ms.div_ceil(1000))]);
    (status, retry_after, Json(error)).into_response()
}

/// One JSON array of events a line.
async fn events(State((errand, screen)): State<(Arc<Errand>, Screen)>) -> Response {
    let lines = stream::unfold(errand.feed(screen.role), |mut feed| async move {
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
