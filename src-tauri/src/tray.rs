//! Where the app waits while its window is closed and a price is being watched.

use std::panic::{AssertUnwindSafe, catch_unwind};

use errand_api::Language;
use tauri::menu::{MenuBuilder, MenuEvent};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Manager};

const TRAY: &str = "tray";
const WINDOW: &str = "main";

/// Hides the window behind an icon in the tray. Says whether it could.
pub fn retire(app: &AppHandle, language: Language) -> bool {
    // On Linux the tray's library is loaded only now, and it panics if that is not installed.
    let has_icon = matches!(catch_unwind(AssertUnwindSafe(|| show_icon(app, language))), Ok(Ok(())));
    has_icon && app.get_webview_window(WINDOW).is_some_and(|window| window.hide().is_ok())
}

pub fn come_back(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(WINDOW) {
        let _ = (window.show(), window.unminimize(), window.set_focus());
    }
}

pub fn on_menu(app: &AppHandle, event: MenuEvent) {
    match event.id.as_ref() {
        "open" => come_back(app),
        "quit" => app.exit(0),
        _ => {}
    }
}

fn show_icon(app: &AppHandle, language: Language) -> tauri::Result<()> {
    if app.tray_by_id(TRAY).is_some() {
        return Ok(());
    }
    let [open, quit] = match language {
        Language::English => ["Open Errand", "Quit, and stop watching prices"],
        Language::Simplified => ["打开 Errand", "退出并停止关注价格"],
        Language::Traditional => ["開啟 Errand", "結束並停止關注價格"],
    };
    let menu = MenuBuilder::new(app).text("open", open).text("quit", quit).build()?;
    let tray = TrayIconBuilder::with_id(TRAY).menu(&menu).tooltip("Errand");
    app.default_window_icon().cloned().into_iter().fold(tray, TrayIconBuilder::icon).build(app).map(drop)
}
