use std::path::PathBuf;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use errand_api::{Errand, Result};

use crate::{metrics, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub async fn run(data_dir: PathBuf, Args { port }: Args) -> Result<()> {
    let errand = Errand::open_for_screen(&data_dir).await?;
    let served = async {
        let scraped = errand.clone();
        let scrape = async move || {
            let show = |status| ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::encode(&status)).into_response();
            scraped.status().await.map_or_else(errand_web::failure, show)
        };
        let more = Router::new().route("/metrics", get(scrape));
        let (url, serving) = errand_web::listen(errand.clone(), errand_web::APP, port, more).await?;
        terminal::note("Open this address in a browser. It works until you press Ctrl-C.");
        terminal::line(&url);
        tokio::select! {
            () = serving => Ok(()),
            Ok(()) = tokio::signal::ctrl_c() => Ok(()),
        }
    };
    let served = served.await;
    errand.close().await;
    served
}
