//! The desktop app: a window on the UI, and a pipe for its commands and events.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod drawing;
mod pipe;
mod tray;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use errand_api::{Errand, Language, Logs, Notice, Result, default_data_dir};
use pipe::Core;
use tauri::async_runtime::{block_on, spawn};
use tauri::{AppHandle, Manager, RunEvent, WindowEvent};
use tauri_plugin_notification::NotificationExt;
use tauri_plugin_window_state::StateFlags;
use tokio::time::timeout;

#[derive(Parser)]
#[command(version)]
struct Args {
    /// Where threads, catalogues and settings are kept
    #[arg(long, env = "ERRAND_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

fn main() -> tauri::Result<()> {
    drawing::choose();
    let data_dir = Args::parse().data_dir.map_or_else(default_data_dir, Ok);
    let context = tauri::generate_context!();
    let only_one = tauri_plugin_single_instance::Builder::new()
        .dbus_id(format!("{}.folder{:x}", context.config().identifier, hash_of(&data_dir)))
        .callback(|app, _, _| tray::come_back(app));
    let remembered = StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED;
    tauri::Builder::default()
        .plugin(only_one.build())
        .plugin(tauri_plugin_window_state::Builder::new().with_state_flags(remembered).build())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_opener::init())
        .manage(Core::default())
        .invoke_handler(tauri::generate_handler![pipe::command, pipe::subscribe, pipe::quit])
        .on_menu_event(tray::on_menu)
        .setup(|app| {
            spawn(open_and_watch(app.handle().clone(), data_dir));
            Ok(())
        })
        .build(context)?
        .run(on_event);
    Ok(())
}

/// On Linux, each data folder may have its own window.
fn hash_of(data_dir: &Result<PathBuf>) -> u64 {
    let mut hasher = DefaultHasher::new();
    data_dir.iter().flat_map(std::path::absolute).for_each(|path| path.hash(&mut hasher));
    hasher.finish()
}

fn language() -> Language {
    Language::of_locale(&sys_locale::get_locale().unwrap_or_default())
}

/// It opens while the page loads.
async fn open_and_watch(app: AppHandle, data_dir: Result<PathBuf>) {
    let opening = async {
        let data_dir = data_dir?;
        Logs::open(&data_dir)?.use_everywhere();
        Errand::open_for_screen(&data_dir).await
    };
    let core = app.state::<Core>();
    let _ = core.opened.set(opening.await);
    let notify = |Notice { title, body }| {
        let shown = app.notification().builder().title(title).body(body).show();
        shown.unwrap_or_else(|error| tracing::warn!(%error, "a notification was not shown"));
    };
    if let Ok(errand) = core.errand().await {
        errand.keep_watching(language(), notify).await;
    }
}

/// The window may be closed before the core has opened, and must close even if that never happens.
async fn has_watches(app: &AppHandle) -> bool {
    let Ok(Ok(errand)) = timeout(Duration::from_secs(3), app.state::<Core>().errand()).await else { return false };
    errand.has_watches().await
}

fn on_event(app: &AppHandle, event: RunEvent) {
    let errand = || app.state::<Core>().opened.get().cloned()?.ok();
    match event {
        RunEvent::WindowEvent { event: WindowEvent::CloseRequested { api, .. }, .. }
            if block_on(has_watches(app)) && tray::retire(app, language()) =>
        {
            api.prevent_close();
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => tray::come_back(app),
        RunEvent::Exit => errand().iter().for_each(|errand| block_on(errand.close())),
        _ => {}
    }
}
