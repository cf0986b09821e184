use std::path::Path;

use errand_api::{Certainty, ConfigFile, Cost, Line, Market, Money, Offer, Place, Result, Stock, TotalIs, web_address};
use serde_json::json;
use url::Url;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A product's link, or a saved copy of its page
    #[arg(value_name = "URL_OR_FILE")]
    page: String,
    /// Where the saved page came from. It tells the variant, the seller and the currency.
    #[arg(long, value_parser = link)]
    url: Option<Url>,
    /// Where it is to be sent: a country such as GB, or a state such as US-NY
    #[arg(long, value_name = "CC")]
    ship_to: Option<Place>,
    /// Print the offer as JSON
    #[arg(long)]
    json: bool,
}

pub fn link(text: &str) -> Result<Url, &'static str> {
    web_address(text).ok_or("it must be an http or https address")
}

pub async fn run(data_dir: &Path, args: Args) -> Result<()> {
    let mut settings = ConfigFile::read(data_dir)?.settings()?;
    settings.market.get_or_insert_default().send_to(args.ship_to);
    let market = settings.open_market()?;
    let offer = match web_address(&args.page) {
        Some(url) => market.offer_at(&url, true).await?,
        None => Market::offer_in(Path::new(&args.page), args.url.as_ref())?,
    };
    if args.json {
        terminal::line(&json!(offer).to_string());
    } else {
        terminal::line(&offer.title);
        show_details(&offer, &market.pricing_for(&[&offer], None).await?.cost(&offer), &[]);
    }
    Ok(())
}

pub fn price_of(price: Option<Money>) -> String {
    price.map_or("price unknown".into(), |price| match price.currency {
        Some(_) => price.to_string(),
        None => format!("{price} (currency unknown)"),
    })
}

pub fn stock_of(stock: Stock) -> Option<&'static str> {
    match stock {
        Stock::InStock => Some("in stock"),
        Stock::OutOfStock => Some("out of stock"),
        Stock::Preorder => Some("pre-order"),
        Stock::Unknown => None,
    }
}

pub fn asking_price(offer: &Offer) -> String {
    format!("{}{}", if offer.price_is_from { "from " } else { "" }, price_of(offer.price))
}

/// All but its title, indented.
pub fn show_details(offer: &Offer, cost: &Cost, remarks: &[Option<&str>]) {
    let price = asking_price(offer);
    let each = offer.unit_price.map(|it| format!("{}/{}", it.price, it.per));
    let origin = if offer.sample { "sample".into() } else { format!("{}, {}", offer.source, offer.date) };
    let facts = [
        Some(&*price),
        each.as_deref(),
        Some(&offer.seller),
        stock_of(offer.stock),
        offer.variant.as_deref(),
        offer.condition.as_deref(),
        Some(&origin),
    ];
    let (facts, total) = (facts.into_iter().flatten().collect::<Vec<_>>().join(" · "), total_of(offer, cost));
    let details =
        [Some(&*facts), total.as_deref(), offer.warning.as_deref()].into_iter().chain(remarks.iter().copied());
    details
        .chain([offer.promotion.as_deref(), offer.url.as_deref()])
        .flatten()
        .for_each(|detail| terminal::line(&format!("   {detail}")));
}

fn total_of(offer: &Offer, cost: &Cost) -> Option<String> {
    let total = cost.total.filter(|_| cost.lines.len() > 1 || cost.total != offer.price)?;
    let line = |Line { kind, is, amount }: &Line| match (is, amount) {
        (_, None) => format!("{kind} unknown"),
        (Certainty::Quoted, Some(amount)) => format!("{kind} {amount}"),
        (Certainty::Estimated, Some(amount)) => format!("{kind} about {amount}"),
        (Certainty::Unknown, Some(amount)) => format!("{kind} at least {amount}"),
    };
    let doubt = match cost.total_is {
        TotalIs::Quoted => "",
        TotalIs::Estimated => "about ",
        TotalIs::AtLeast => "at least ",
    };
    let rate = cost.rate_date.map(|date| format!("at the rate of {date}"));
    Some(format!("Total {doubt}{total}: {}", cost.lines.iter().map(line).chain(rate).collect::<Vec<_>>().join(", ")))
}
