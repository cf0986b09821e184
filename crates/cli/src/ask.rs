use std::io::{IsTerminal, stderr};
use std::path::PathBuf;

use errand_api::{
    Errand, Event, EventKind, KeyRef, ModelSettings, Offer, Request, Result, Settings, Stock, TaskResult,
};
use serde_json::json;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The question, in English or Chinese
    #[arg(required = true)]
    query: Vec<String>,
    /// Continue this thread, or start one under this id
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// Print the result as JSON, and nothing else on standard output
    #[arg(long)]
    json: bool,
    /// Use the model at this Chat Completions API, and not the one set in the app
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// That model's name
    #[arg(long, value_name = "NAME", requires = "base_url")]
    model: Option<String>,
    /// The environment variable that holds that model's key
    #[arg(long, value_name = "NAME", requires = "base_url")]
    key_env: Option<String>,
}

pub async fn run(data_dir: PathBuf, args: Args) -> Result<()> {
    let mut settings = Settings::saved_in(data_dir)?;
    if let Some((base_url, name)) = args.base_url.zip(args.model) {
        let api_key = args.key_env.map(|env| KeyRef::Env { env });
        settings.model = Some(ModelSettings { base_url, name, api_key, context_tokens: None });
    }
    let errand = Errand::open(settings, Vec::new()).await?;
    let (task, _) = errand.submit(Request { query: args.query.join(" "), thread_id: args.thread, user: None })?;
    if !args.json {
        task.observe(progress());
    }
    tokio::select! {
        _ = task.result() => {}
        Ok(()) = tokio::signal::ctrl_c() => {}
    }
    errand.close().await;
    let result = task.result().await?;
    match args.json {
        true => terminal::line(&json!(result).to_string()),
        false => show_picks(&result),
    }
    Ok(())
}

/// Streams the answer, and shows tool calls to a person who is watching.
fn progress() -> impl FnMut(&Event) -> bool {
    let (is_watched, mut is_mid_line) = (stderr().is_terminal(), false);
    move |event| {
        if let EventKind::Text { delta } = &event.kind {
            terminal::write(delta);
            is_mid_line = !delta.ends_with('\n');
        } else if std::mem::take(&mut is_mid_line) {
            terminal::line("");
        }
        match &event.kind {
            EventKind::ToolCall { name, args, .. } if is_watched => terminal::note(&format!("· {name} {args}")),
            EventKind::ToolResult { is_error: true, preview, .. } if is_watched => {
                terminal::note(&format!("· {preview}"))
            }
            // Text before this line is void, so it is shown to a pipe's reader too.
            EventKind::Retry { code, wait_ms, .. } => {
                terminal::note(&format!("· {code}: starting again in {wait_ms} ms"))
            }
            _ => {}
        }
        true
    }
}

fn show_picks(result: &TaskResult) {
    for (index, pick) in result.picks.iter().enumerate() {
        let offer: Offer = serde_json::from_value(pick.clone()).expect("a pick is an offer");
        let price = offer.price.map_or("price unknown".into(), |price| match price.currency {
            Some(_) => price.to_string(),
            None => format!("{price} (currency unknown)"),
        });
        let stock = match offer.stock {
            Stock::InStock => Some("in stock"),
            Stock::OutOfStock => Some("out of stock"),
            Stock::Preorder => Some("pre-order"),
            Stock::Unknown => None,
        };
        let facts =
            [Some(&*price), Some(&offer.seller), stock, offer.condition.as_deref(), offer.sample.then_some("sample")];
        terminal::line(&format!("\n{}. {}", index + 1, offer.title));
        let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        for detail in [Some(&*facts), pick["reason"].as_str(), offer.promotion.as_deref(), offer.url.as_deref()] {
            detail.into_iter().for_each(|detail| terminal::line(&format!("   {detail}")));
        }
    }
    terminal::note(&format!("\nThread: {}", result.thread_id));
}
