//! The part of Chat Completions that Errand uses: a streamed reply to text messages, which may be held to a schema.

use std::convert::Infallible;
use std::sync::{Arc, mpsc};

use anyhow::Result;
use axum::body::to_bytes;
use axum::extract::{self, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response, Sse};
use axum::routing::post;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::sync::mpsc::unbounded_channel;

use crate::engine::{Job, Update};
use crate::template::Message;

const MAX_BODY_BYTES: usize = 64 << 20;

struct Server {
    authorization: String,
    jobs: mpsc::Sender<Job>,
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
    #[serde(default)]
    stream: bool,
    #[serde(default)]
    tools: Vec<Value>,
    #[serde(default)]
    response_format: Value,
    #[serde(default)]
    temperature: f32,
    max_tokens: Option<usize>,
}

#[tokio::main(flavor = "current_thread")]
pub async fn serve(listener: std::net::TcpListener, token: String, jobs: mpsc::Sender<Job>) -> Result<()> {
    listener.set_nonblocking(true)?;
    let server = Arc::new(Server { authorization: format!("Bearer {token}"), jobs });
    let routes = Router::new().route("/v1/chat/completions", post(complete)).with_state(server);
    Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await?)
}

async fn complete(State(server): State<Arc<Server>>, request: extract::Request) -> Response {
    let given = request.headers().get(AUTHORIZATION).map_or(&[][..], |header| header.as_bytes());
    if !bool::from(given.ct_eq(server.authorization.as_bytes())) {
        return refuse(StatusCode::UNAUTHORIZED, "The token is missing or wrong.");
    }
    let Request { messages, mut response_format, temperature, max_tokens, .. } = match read(request).await {
        Ok(request) => request,
        Err(error) => return refuse(StatusCode::BAD_REQUEST, &error.to_string()),
    };
    let schema = response_format.pointer_mut("/json_schema/schema").map(Value::take);
    // The engine stops once this receiver has gone, which it does with the connection.
    let (updates, mut heard) = unbounded_channel();
    let _ = server.jobs.send(Job { messages, schema, temperature, max_tokens, updates });
    match heard.recv().await {
        Some(Update::Failed(message)) => refuse(StatusCode::BAD_REQUEST, &message),
        first => {
            let updates = stream::iter(first).chain(stream::poll_fn(move |context| heard.poll_recv(context)));
            let lines = updates.flat_map(|update| stream::iter(chunks(update)));
            Sse::new(lines.map(|line| Ok::<_, Infallible>(Event::default().data(line)))).into_response()
        }
    }
}

async fn read(request: extract::Request) -> Result<Request> {
    let request: Request = serde_json::from_slice(&to_bytes(request.into_body(), MAX_BODY_BYTES).await?)?;
    anyhow::ensure!(request.stream && request.tools.is_empty(), "Ask for a stream, with a schema in place of tools.");
    Ok(request)
}

fn chunks(update: Update) -> Vec<String> {
    let choice = |delta: Value, reason: Option<&str>| json!({ "object": "chat.completion.chunk", "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] });
    match update {
        Update::Began => vec![choice(json!({ "role": "assistant" }), None).to_string()],
        Update::Text(text) => vec![choice(json!({ "content": text }), None).to_string()],
        Update::Failed(message) => vec![error(StatusCode::INTERNAL_SERVER_ERROR, &message).to_string()],
        Update::Ended { reason, read, cached, written } => {
            let mut last = choice(json!({}), Some(reason));
            last["usage"] = json!({
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
                "prompt_tokens_details": { "cached_tokens": cached },
            });
            vec![last.to_string(), "[DONE]".into()]
        }
    }
}

fn error(status: StatusCode, message: &str) -> Value {
    json!({ "error": { "code": status.as_u16(), "message": message } })
}

fn refuse(status: StatusCode, message: &str) -> Response {
    (status, Json(error(status, message))).into_response()
}
