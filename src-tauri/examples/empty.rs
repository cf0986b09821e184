//! The same window with one word in it and nothing behind it, which `npm run bench:app` weighs the app against.

#[path = "../src/drawing.rs"]
mod drawing;

use tauri::http::Response;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    drawing::choose();
    let mut context = tauri::generate_context!();
    context.config_mut().app.windows[0].url = tauri::WebviewUrl::CustomProtocol("empty://localhost".parse()?);
    let page = Response::builder().header("content-type", "text/html").body(b"<p>Hello</p>".as_slice())?;
    Ok(tauri::Builder::default().register_uri_scheme_protocol("empty", move |_, _| page.clone()).run(context)?)
}
