//! Google Shopping, through SerpApi.

use std::sync::LazyLock;

use errand_net::{ErrorCode, Result};
use errand_vault::{ExposeSecret, KeyRef};
use futures_util::future::{BoxFuture, join_all};
use http::Request;
use regex::Regex;
use serde_json::Value;

use super::link::address;
use super::{Ask, Link, Source};
use crate::json::Loose;
use crate::listing::{Listing, Quote};
use crate::money::{parse_charge, price_in};
use crate::text::goods::wear_in;
use crate::text::{fold, pattern};
use crate::{Currency, Delivery, Money, Rating, ShippingRate};

/// Each costs one more search, and gives the shops' own links.
const PRODUCTS_OPENED: usize = 2;

pub(super) struct SerpApi(pub Option<KeyRef>);

impl SerpApi {
    async fn get(&self, link: &Link, query: &[(&str, &str)]) -> Result<Value> {
        let key = link.key(self.0.as_ref()).await?;
        let url = address(&link.url, "/search.json", &[query, &[("api_key", key.expose_secret())]].concat());
        let reply = link.json(Request::get(url.as_str()), None).await?;
        // Finding nothing is told as an error too.
        match reply["error"].as_str().filter(|error| !error.contains("any results")) {
            Some(_) => Err(link.refusal(ErrorCode::BadRequest, "refused the search", &reply)),
            None if !reply.is_object() => Err(link.bad_reply("is not a search result")),
            None if reply["search_metadata"]["status"] == "Error" => {
                Err(link.refusal(ErrorCode::Server, "failed", &reply))
            }
            None => Ok(reply),
        }
    }

    async fn listings(&self, link: &Link, ask: &Ask) -> Result<Vec<Listing>> {
        let country = ask.ship_to.as_ref().map(|to| to.country);
        let place = country.map_or("us".into(), |country| country.to_string().to_lowercase().replace("gb", "uk"));
        let query = [
            ("engine", "google_shopping"),
            ("q", &ask.query),
            ("gl", &place),
            ("hl", &ask.language_tag().to_lowercase()),
        ];
        let reply = self.get(link, &query).await?;
        let currency = country.map_or(Some(Currency::USD), |country| country.currency());
        let read = async |(rank, result): (usize, &Value)| {
            let mut stores = Value::Null;
            if let Some(token) = result["immersive_product_page_token"].as_str().filter(|_| rank < PRODUCTS_OPENED) {
                let query = [("engine", "google_immersive_product"), ("page_token", token), ("more_stores", "true")];
                let opened = tokio::time::timeout(link.follow_up, self.get(link, &query)).await;
                stores = opened.ok().and_then(Result::ok).unwrap_or_default();
            }
            let stores = stores["product_results"]["stores"].each().take(20);
            let mut offers: Vec<_> =
                stores.map(|store| offer(store, ["name", "link", "shipping"], currency, ask)).collect();
            let listed = offer(result, ["source", "product_link", "delivery"], currency, ask);
            if !offers.iter().any(|(quote, _)| quote.seller == listed.0.seller) {
                offers.push(listed);
            }
            let listing = Listing {
                id: result["product_id"].text().unwrap_or_default(),
                title: result["title"].text().unwrap_or_default().as_str().into(),
                image: result["thumbnail"].link(),
                rating: result["rating"]
                    .number()
                    .and_then(|stars| Rating::out_of(5.0, stars, result["reviews"].count())),
                ..Listing::default()
            };
            offers
                .into_iter()
                .map(|(quote, condition)| Listing { quotes: vec![quote], condition, ..listing.clone() })
                .collect::<Vec<_>>()
        };
        Ok(join_all(reply["shopping_results"].each().enumerate().map(read)).await.concat())
    }
}

impl Source for SerpApi {
    fn search<'a>(&'a self, link: &'a Link, ask: &'a Ask) -> BoxFuture<'a, Result<Vec<Listing>>> {
        Box::pin(self.listings(link, ask))
    }
}

/// The terms, and the condition. A result and a store have the same facts under different names. No reply states its currency.
fn offer(
    item: &Value,
    [seller, link, shipping]: [&str; 3],
    currency: Option<Currency>,
    ask: &Ask,
) -> (Quote, Option<String>) {
    static MONTHLY: LazyLock<Regex> = LazyLock::new(|| pattern(r"/ ?mo|per month|\bnow\b|月"));
    static DELIVERY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\+? ?(.*?)(?: (?:delivery|shipping))?(?: by .*)?$"));
    let written = item["price"].text().unwrap_or_default();
    let price = price_in(&written)
        .filter(|_| item["installment"].is_null() && !MONTHLY.is_match(&fold(&written)))
        .and_then(|amount| {
            let currency = amount.unit.unwrap_or_default().among(currency);
            let extracted = item["extracted_price"].text().and_then(|number| number.parse().ok());
            Money::checked(extracted.unwrap_or(amount.value_in(currency, None)), currency)?.nonzero()
        });
    // "Free delivery on $35+" is no charge that can be read, and so stays unknown.
    let terms = fold(&item[shipping].text().unwrap_or_default());
    let charge = DELIVERY.captures(&terms).and_then(|found| parse_charge(&found[1], price?.currency.into()).ok()?);
    let rates =
        charge.map(|charge| ShippingRate { is_estimate: true, ..ShippingRate::quoted(ask.ship_to.clone(), charge) });
    let quote = Quote {
        seller: item[seller].text().as_deref().unwrap_or("Google Shopping").into(),
        url: item[link].link(),
        delivery: Delivery { rates: rates.into_iter().collect(), ..Delivery::default() }.if_any(),
        price,
        ..Quote::default()
    };
    let mut remarks = item["details_and_offers"].each().filter_map(Loose::text).chain([written]);
    (
        quote,
        item["second_hand_condition"].text().or_else(|| remarks.find_map(|text| Some(wear_in(&fold(&text))?.into()))),
    )
}
