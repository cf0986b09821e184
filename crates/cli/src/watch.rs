use std::path::Path;

use errand_api::{Alert, Checked, ConfigFile, Errand, Error, Host, Result, Settings, Watch};
use serde_json::json;

use crate::offer::{price_of, stock_of};
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start to watch a product. A restock is always announced.
    Add {
        /// A product's link, or words that find it
        #[arg(required = true, value_name = "URL_OR_WORDS")]
        subject: Vec<String>,
        /// Announce a price at or below this, such as 25 or "19.99 EUR"
        #[arg(long, value_name = "PRICE")]
        target: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// List the watches, with their price history
    List {
        #[arg(long)]
        json: bool,
    },
    /// Check them all now
    Check {
        #[arg(long)]
        json: bool,
    },
    /// Remove a watch and its history
    Remove { id: u32 },
}

pub async fn run(data_dir: &Path, command: Command) -> Result<()> {
    let settings = Settings { model: None, mcp: None, ..ConfigFile::read(data_dir)?.settings()? };
    match command {
        Command::Add { subject, target, json } => {
            let watch = settings.open_market()?.add_watch(&subject.join(" "), target.as_deref()).await?;
            terminal::line(&if json { json!(watch).to_string() } else { summary(&watch) });
        }
        Command::List { json } => match settings.open_market()?.watches().await? {
            watches if json => terminal::line(&json!(watches).to_string()),
            watches if watches.is_empty() => terminal::note("Nothing is being watched."),
            watches => watches.iter().for_each(show),
        },
        Command::Check { json } => return check(settings, json).await,
        Command::Remove { id } => settings.open_market()?.remove_watch(id).await?,
    }
    Ok(())
}

fn summary(Watch { id, offer, target, .. }: &Watch) -> String {
    let price = crate::offer::asking_price(offer);
    let target = target.map(|target| format!("target {target}"));
    let facts = [Some(&*price), Some(&offer.seller), stock_of(offer.stock), target.as_deref()];
    format!("{id}\t{}\t{}", offer.title, facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}

fn show(watch: &Watch) {
    terminal::line(&summary(watch));
    for point in &watch.history {
        terminal::line(
            format!("\t{:.0}\t{}\t{}", point.at, price_of(point.price), stock_of(point.stock).unwrap_or_default())
                .trim_end(),
        );
    }
    watch.failure.iter().for_each(|error| terminal::line(&format!("\tThe last check failed: {error}")));
}

async fn check(settings: Settings, json: bool) -> Result<()> {
    let errand = Errand::open(settings, Host::default()).await?;
    let checks = errand.check_watches().await;
    errand.close().await;
    let checks = checks?;
    match json {
        true => terminal::line(&json!(checks).to_string()),
        false => checks.iter().for_each(show_check),
    }
    let failure = checks.iter().find_map(|it| it.watch.failure.as_ref());
    failure.map_or(Ok(()), |first| Err(Error::new(first.code, "Not every watch could be checked.")))
}

fn show_check(Checked { watch, changed, alerts }: &Checked) {
    terminal::line(&match &watch.failure {
        Some(error) => format!("{}\t{}\tcould not check: {error}", watch.id, watch.offer.title),
        None => format!("{}\t{}", summary(watch), if *changed { "changed" } else { "no change" }),
    });
    for alert in alerts {
        let news = if *alert == Alert::Target { "has reached your target" } else { "is back in stock" };
        terminal::line(&format!(
            "ALERT: {} {news}, at {} before any shipping and tax.",
            watch.offer.title,
            price_of(watch.offer.price)
        ));
    }
}
