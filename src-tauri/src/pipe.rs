//! What the page can call.

use std::sync::Arc;

use errand_api::{Errand, ErrorCode, Event, Result, Role, from_json};
use parking_lot::Mutex;
use serde_json::Value;
use tauri::async_runtime::{JoinHandle, spawn};
use tauri::ipc::Channel;
use tauri::{AppHandle, State};
use tokio::sync::SetOnce;

#[derive(Default)]
pub struct Core {
    /// If it could not open, every command answers with the reason, and the window shows it.
    pub opened: SetOnce<Result<Arc<Errand>>>,
    /// Sends events to the page.
    forwarder: Mutex<Option<JoinHandle<()>>>,
}

impl Core {
    pub async fn errand(&self) -> Result<Arc<Errand>> {
        self.opened.wait().await.clone()
    }
}

#[tauri::command]
pub async fn command(core: State<'_, Core>, json: String) -> Result<Value> {
    core.errand().await?.execute(from_json(&json, ErrorCode::InvalidInput)?).await
}

/// Sends batches of events, then `null` if the feed ends. A reloaded page subscribes again, and replaces the old one.
#[tauri::command]
pub async fn subscribe(core: State<'_, Core>, channel: Channel<Option<Vec<Event>>>) -> Result<()> {
    let mut feed = core.errand().await?.feed(Role::Owner);
    let forwarder = spawn(async move {
        loop {
            let batch = feed.next_batch().await;
            let has_ended = batch.is_none();
            if channel.send(batch).is_err() || has_ended {
                break;
            }
        }
    });
    core.forwarder.lock().replace(forwarder).inspect(JoinHandle::abort);
    Ok(())
}

/// Some desktops show no tray to quit from.
#[tauri::command]
pub fn quit(app: AppHandle) {
    app.exit(0);
}
