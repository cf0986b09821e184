//! The Hong Kong Consumer Council's Online Price Watch: one JSON array of products, each with its shelf prices.

use std::collections::HashSet;
use std::io::Read;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{BadRow, Sink, check_title, not_utf8, unreadable};
use crate::error::invalid;
use crate::language::Localized;
use crate::listing::{Listing, Quote, full_title, kinds_in};
use crate::money::parse_price;
use crate::text::{start_of, tidy};
use crate::{Currency, Language};
use errand_net::Result;

pub(super) const CREDIT: &str = "Online Price Watch, Consumer Council, Hong Kong, through DATA.GOV.HK";

/// It is read whole. The real file is under 3 MB.
const MAX_BYTES: u64 = 256 << 20;
const MAX_PRODUCT_BYTES: usize = 64 << 10;
const MAX_PROMOTION_BYTES: usize = 1000;
const MAX_PRICES: usize = 50;

/// Code, English, simplified, traditional.
const CHAINS: [[&str; 4]; 9] = [
    ["WELLCOME", "Wellcome", "惠康", "惠康"],
    ["PARKNSHOP", "PARKnSHOP", "百佳", "百佳"],
    ["JASONS", "Jasons", "", ""],
    ["AEON", "AEON", "永旺", "永旺"],
    ["WATSONS", "Watsons", "屈臣氏", "屈臣氏"],
    ["MANNINGS", "Mannings", "万宁", "萬寧"],
    ["LUNGFUNG", "Lung Fung", "龙丰", "龍豐"],
    ["DCHFOOD", "DCH Food", "大昌食品", "大昌食品"],
    ["SASA", "Sasa", "莎莎", "莎莎"],
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Product {
    /// A string, or now and then a number.
    code: Value,
    brand: Option<Texts>,
    name: Texts,
    cat2_name: Option<Texts>,
    cat3_name: Option<Texts>,
    prices: Vec<Price>,
    offers: Option<Vec<Promotion>>,
}

#[derive(Default, Deserialize)]
struct Texts {
    en: Option<String>,
    #[serde(rename = "zh-Hans")]
    hans: Option<String>,
    #[serde(rename = "zh-Hant")]
    hant: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Price {
    supermarket_code: String,
    #[serde(default)]
    price: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Promotion {
    supermarket_code: String,
    #[serde(flatten)]
    text: Texts,
}

pub(super) fn read(text: impl Read, sink: Sink) -> Result<()> {
    let mut bytes = Vec::new();
    if text.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_BYTES {
        return Err(invalid("A JSON file may be 256 MB at most."));
    }
    let breaks = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'\n').count() as u64;
    let json = str::from_utf8(&bytes).map_err(|error| not_utf8(breaks(&bytes[..error.valid_up_to()]) + 1))?;
    let products: Vec<&RawValue> = serde_json::from_str(json)
        .map_err(|error| invalid(format!("The file is not a whole Price Watch array: {error}.")))?;

    let (mut line, mut counted) = (1, 0);
    let mut codes = HashSet::new();
    for (index, product) in products.into_iter().enumerate() {
        let start = product.get().as_ptr().addr() - json.as_ptr().addr();
        line += breaks(&bytes[std::mem::replace(&mut counted, start)..start]);
        // The real file is one line long, so the product's place is given too.
        let bad = |cause| BadRow { line, cause: format!("product {}: {cause}", index + 1) };
        let mut bad_prices = Vec::new();
        let listing = parse(product, &mut bad_prices).and_then(|listing| match codes.insert(listing.product.clone()) {
            true => Ok(listing),
            false => Err(format!("the code {} was used before", listing.id)),
        });
        bad_prices.into_iter().try_for_each(|cause| sink(Err(bad(cause))))?;
        sink(listing.map_err(bad))?;
    }
    Ok(())
}

/// One chain's bad price does not take the others' with it.
fn parse(product: &RawValue, bad_prices: &mut Vec<String>) -> Result<Listing, String> {
    if product.get().len() > MAX_PRODUCT_BYTES {
        return Err("it is over 64 KB".into());
    }
    let product: Product = serde_json::from_str(product.get()).map_err(|error| {
        // Its line and column count from the start of the product, which would mislead.
        error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
    })?;
    let id = text_of(&product.code);
    if id.is_empty() {
        return Err("it has no code".into());
    }
    if product.prices.len() > MAX_PRICES {
        return Err("it has over 50 prices".into());
    }
    let (brand, name) = (product.brand.unwrap_or_default().tidy(), product.name.tidy());
    let (parent, kind) = (product.cat2_name.unwrap_or_default().tidy(), product.cat3_name.unwrap_or_default().tidy());
    let promotions = product.offers.unwrap_or_default();

    let mut quotes = Vec::new();
    for Price { supermarket_code: chain, price } in &product.prices {
        let own = promotions.iter().filter(|promotion| promotion.supermarket_code.eq_ignore_ascii_case(chain));
        let own: Vec<_> = own.map(|promotion| promotion.text.tidy()).collect();
        let promotion = Localized::from_fn(|language| {
            let texts: Vec<_> = own.iter().map(|text| text.get(language).trim_end_matches([' ', '/'])).collect();
            start_of(&texts.join("; "), MAX_PROMOTION_BYTES).into()
        });
        match parse_price(&text_of(price), Some(Currency::HKD).into()) {
            Ok(price) => {
                quotes.push(Quote { seller: seller(chain), price, promotion, in_store: true, ..Quote::default() })
            }
            Err(cause) => bad_prices.push(format!("{id} at {}: {cause}", tidy(chain))),
        }
    }
    // The two scripts fold to the same terms, so one of them is enough to search by.
    let kinds = [Language::English, Language::Traditional]
        .into_iter()
        .flat_map(|language| kinds_in([parent.get(language), kind.get(language)].into_iter()));
    let listing = Listing {
        product: format!("pricewatch:{}", id.to_ascii_uppercase()),
        title: Localized::from_fn(|language| full_title(brand.get(language), name.get(language))),
        kinds: kinds.collect(),
        id,
        brand,
        quotes,
        ..Listing::default()
    };
    check_title(&listing)?;
    Ok(listing)
}

fn seller(code: &str) -> Localized {
    let Some([_, en, hans, hant]) = CHAINS.iter().find(|chain| chain[0].eq_ignore_ascii_case(code.trim())) else {
        return tidy(code).as_str().into();
    };
    // As on the shopfronts, the Chinese name stands beside the English one.
    let both = |chinese: &str| format!("{chinese} {en}").trim().to_owned();
    Localized { en: (*en).into(), hans: both(hans), hant: both(hant) }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => tidy(text),
        other => other.to_string(),
    }
}

impl Texts {
    fn tidy(&self) -> Localized {
        let text = |text: &Option<String>| text.as_deref().map(tidy).unwrap_or_default();
        Localized { en: text(&self.en), hans: text(&self.hans), hant: text(&self.hant) }
    }
}
