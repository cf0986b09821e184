//! The same window with nothing in it or behind it, which `npm run bench:app` weighs the app against.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut context = tauri::generate_context!();
    context.config_mut().app.windows[0].url = tauri::WebviewUrl::CustomProtocol("about:blank".parse()?);
    Ok(tauri::Builder::default().run(context)?)
}
