//! Reads single schema.org items: an offer, a name, a type.

use rust_decimal::Decimal;
use serde_json::Value;
use url::Url;

use super::document::Page;
use crate::json::Loose;
use crate::money::{parse_charge, price_in};
use crate::text::{fold, words_of_html};
use crate::{Currency, Delivery, Money, Place, ShippingRate, Stock};

#[derive(Clone, Default)]
pub(super) struct Claim {
    pub amount: Option<Decimal>,
    /// What "2.349" is if it is not in the thousands.
    pub other_reading: Option<Decimal>,
    pub currency: Option<Currency>,
    pub is_from: bool,
    pub stock: Stock,
    pub condition: Option<String>,
    pub seller: Option<String>,
    pub delivery: Delivery,
    pub links: Vec<Url>,
    /// The variant's own.
    pub name: Option<String>,
    pub sku: Option<String>,
    pub barcode: Option<String>,
    pub variant: Vec<String>,
}

/// The last part of `https://schema.org/InStock`.
pub(super) fn word_of(value: &Value) -> Option<String> {
    let text = value.text().or_else(|| value.first()["@id"].text())?;
    text.trim_end_matches('/').rsplit(['/', ':', '#']).next().map(str::to_lowercase)
}

pub(super) fn is_a(item: &Value, kinds: &[&str]) -> bool {
    item["@type"].each().filter_map(word_of).any(|kind| kinds.contains(&kind.as_str()))
}

pub(super) fn name_of(value: &Value) -> Option<String> {
    value.text().or_else(|| value.first()["name"].text()).map(|name| words_of_html(&name))
}

/// `ItemCondition` is absent for a new thing.
pub(super) fn condition_of(item: &Value) -> Option<String> {
    let word = word_of(&item["itemCondition"])?;
    ["used", "refurbished", "damaged"].into_iter().find(|known| word.starts_with(known)).map(Into::into)
}

pub(super) fn currency_of(offer: &Value) -> Option<Currency> {
    ["priceCurrency", "currency"].into_iter().find_map(|name| crate::Unit::parse(&offer[name].text()?)?.currency())
}

/// Not a struck-through, member's, monthly or per-unit price.
fn is_selling_price(specification: &&Value) -> bool {
    let quantity = specification["referenceQuantity"].first();
    let is_for_one = quantity.is_null()
        || (quantity["value"].number().is_none_or(|it| it == 1.0)
            && quantity["unitCode"].text().is_none_or(|it| it == "C62" || it == "EA"));
    word_of(&specification["priceType"]).is_none_or(|kind| kind == "saleprice")
        && word_of(&specification["priceComponentType"]).is_none()
        && ["validForMemberTier", "billingDuration", "billingIncrement", "unitCode"]
            .iter()
            .all(|name| specification[name].is_null())
        && !is_a(specification, &["deliverychargespecification"])
        && is_for_one
}

pub(super) fn claim_of(offer: &Value, page: &Page) -> Claim {
    let specification = offer["priceSpecification"]
        .each()
        .filter(is_selling_price)
        .min_by_key(|it| it["priceType"].is_null())
        .unwrap_or(&Value::Null);
    let read = |value: &Value| {
        value.text().and_then(|text| price_in(&text)).filter(|it| !it.value.is_zero()).map(|it| (it, value.is_number()))
    };
    let low = read(&offer["lowPrice"]).or(read(&specification["minPrice"]));
    let exact = read(&offer["price"]).or(read(&specification["price"]));
    let is_range = exact.is_none()
        && low
            .as_ref()
            .is_some_and(|(low, _)| read(&offer["highPrice"]).is_none_or(|(high, _)| high.value != low.value));
    let price = exact.or(low);
    let currency = currency_of(offer).or(currency_of(specification)).or_else(|| price.as_ref()?.0.unit?.currency());
    let readings = price.map(|(it, is_number)| match it.number.as_decimals() {
        // The standard's mark is a dot, and shops pad with zeros: 12.500.
        decimals if is_number || (decimals.scale() <= 2 && it.number.settle(currency, None).is_none()) => {
            (decimals, it.value)
        }
        decimals => (it.value_in(currency, None), decimals),
    });
    let rate = |details: &Value| {
        let rate = details["shippingRate"].first();
        let (written, currency) = (rate["value"].text()?, currency_of(rate).or(currency));
        let price = match written.parse() {
            Ok(amount) => Money::checked(amount, currency)?,
            Err(_) => parse_charge(&written, currency.into()).ok()??,
        };
        let is_offered = details["doesNotShip"].text().is_none_or(|it| fold(&it) != "true");
        let places = details["shippingDestination"]
            .each()
            .take(300)
            .filter(|it| it["postalCodeRange"].is_null() && it["postalCode"].is_null())
            .flat_map(places_in);
        let places: Vec<_> =
            if details["shippingDestination"].is_null() { vec![None] } else { places.map(Some).collect() };
        is_offered.then(|| places.into_iter().map(move |to| ShippingRate::quoted(to, price)))
    };
    let includes_tax = specification["valueAddedTaxIncluded"].text().and_then(|it| it.to_lowercase().parse().ok());
    Claim {
        amount: readings.map(|it| it.0),
        other_reading: readings.map(|it| it.1),
        currency: currency.or_else(|| page.meta("product:price:currency")?.parse().ok()),
        is_from: is_range,
        stock: word_of(&offer["availability"]).map(|word| Stock::parse(&word)).unwrap_or_default(),
        condition: condition_of(offer),
        seller: name_of(&offer["seller"]),
        delivery: Delivery {
            includes_tax,
            rates: offer["shippingDetails"].each().take(100).filter_map(rate).flatten().take(300).collect(),
            ..Delivery::default()
        },
        ..Claim::default()
    }
}

fn places_in(destination: &Value) -> Vec<Place> {
    let regions: Vec<_> = destination["addressRegion"]
        .each()
        .take(100)
        .filter_map(Loose::text)
        .map(|region| format!("-{region}"))
        .collect();
    let regions = if regions.is_empty() { vec![String::new()] } else { regions };
    let countries = destination["addressCountry"].each().take(300).filter_map(name_of);
    countries
        .flat_map(|country| regions.iter().filter_map(move |region| format!("{country}{region}").parse().ok()))
        .collect()
}
