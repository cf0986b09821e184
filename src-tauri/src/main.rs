//! The desktop app: a window on the UI, and a pipe for its commands and events.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::path::PathBuf;

use clap::Parser;
use errand_api::{Errand, ErrorCode, Event, Logs, Result, default_data_dir, from_json};
use serde_json::Value;
use tauri::async_runtime::{JoinHandle, block_on, spawn};
use tauri::ipc::Channel;
use tauri::{Manager, RunEvent, State};

#[derive(Parser)]
#[command(version)]
struct Args {
    /// Where threads, catalogues and settings are kept
    #[arg(long, env = "ERRAND_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

struct App {
    /// If it could not open, every command answers with the reason, and the window shows it.
    errand: Result<Errand>,
    /// Sends events to the page.
    forwarder: parking_lot::Mutex<Option<JoinHandle<()>>>,
}

impl App {
    fn errand(&self) -> Result<&Errand> {
        self.errand.as_ref().map_err(Clone::clone)
    }
}

#[tauri::command]
async fn command(app: State<'_, App>, json: String) -> Result<Value> {
    app.errand()?.execute(from_json(&json, ErrorCode::InvalidInput)?).await
}

/// Sends batches of events, then `null` if the feed ends. A reloaded page subscribes again, and replaces the old one.
#[tauri::command]
fn subscribe(app: State<'_, App>, channel: Channel<Option<Vec<Event>>>) -> Result<()> {
    let mut feed = app.errand()?.feed();
    let forwarder = spawn(async move {
        loop {
            let batch = feed.next_batch().await;
            let has_ended = batch.is_none();
            if channel.send(batch).is_err() || has_ended {
                break;
            }
        }
    });
    app.forwarder.lock().replace(forwarder).inspect(JoinHandle::abort);
    Ok(())
}

fn main() -> tauri::Result<()> {
    let Args { data_dir } = Args::parse();
    let open = async {
        let data_dir = data_dir.map_or_else(default_data_dir, Ok)?;
        Logs::open(&data_dir)?.use_everywhere();
        Errand::open_saved(&data_dir).await
    };
    tauri::Builder::default()
        .plugin(tauri_plugin_opener::init())
        .manage(App { errand: block_on(open), forwarder: Default::default() })
        .invoke_handler(tauri::generate_handler![command, subscribe])
        .build(tauri::generate_context!())?
        .run(|handle, event| {
            if let (RunEvent::Exit, Ok(errand)) = (event, handle.state::<App>().errand()) {
                block_on(errand.close());
            }
        });
    Ok(())
}
