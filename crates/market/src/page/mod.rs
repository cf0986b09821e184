//! Reads any shop's product page: its markup, checked against what a visitor sees. No rule here is for one site.

mod buy_box;
mod choices;
mod claims;
mod document;
mod labels;
mod markup;
mod schema_org;
mod screen;

use buy_box::BuyBox;
use claims::{Claims, Variant};
pub(crate) use document::MAX_BYTES;
use document::Page;
use errand_net::Result;
use rust_decimal::Decimal;
use schema_org::Claim;
use screen::Screen;
use url::Url;

use crate::error::invalid;
use crate::listing::{Listing, Quote};
use crate::text::site_of;
use crate::{Money, Stock};

/// `charset` is from the reply's header. The listing has one quote.
pub(crate) fn read(bytes: &[u8], charset: Option<&str>, url: Option<&Url>) -> Result<Listing> {
    let page = Page::parse(bytes, charset, url)?;
    let screen = Screen::of(&page);
    let Claims { mut listing, offers, variant } = Claims::of(&page, screen.heading());
    let buy_box = BuyBox::find(&screen, &offers);
    let (claim, quote) = settle(&page, &offers, &buy_box, variant);

    if let Some(claim) = claim.filter(|_| !quote.is_from) {
        claim.describe(&mut listing);
    }
    if listing.title.is_empty() {
        listing.title = screen.heading().or(page.title()).unwrap_or_default().into();
    }
    let seller =
        claim.and_then(|it| it.seller.as_deref()).or(page.meta("og:site_name")).or(page.url.as_ref().map(site_of));
    let shows_another = buy_box.price.as_ref().is_some_and(|tag| quote.price.is_none_or(|price| !tag.is(price.amount)));
    let stock = match (quote.stock, buy_box.stock) {
        (claimed, _) if variant != Variant::NotNamed && shows_another => claimed,
        (Stock::InStock | Stock::Unknown, Stock::OutOfStock) if buy_box.has_buy_button => Stock::Unknown,
        (Stock::InStock, shown @ (Stock::OutOfStock | Stock::Preorder)) | (Stock::Unknown, shown) => shown,
        (claimed, _) => claimed,
    };
    let url = page.url.as_ref().map(Url::to_string);
    if listing.id.is_empty() {
        listing.id = url.clone().unwrap_or_else(|| listing.title.en.clone());
    }
    let mut delivery = claim.map(|it| it.delivery.clone()).unwrap_or_default();
    if quote.price.is_some_and(|price| buy_box.shows_as_untaxed(price.amount)) {
        delivery.includes_tax = Some(false);
    }
    let delivery = delivery.if_any();
    listing.quotes = vec![Quote { seller: seller.unwrap_or("unknown").into(), url, stock, delivery, ..quote }];
    listing.received().ok_or_else(|| invalid("The page names no product. It may need a browser to show it."))
}

/// The price and the claimed stock, and the markup's offer that they belong to.
fn settle<'a>(page: &Page, offers: &'a [Claim], buy_box: &BuyBox, variant: Variant) -> (Option<&'a Claim>, Quote) {
    let variant_is_missing = variant == Variant::Missing;
    let shown = buy_box.price.as_ref();
    let is_shown = |claim: &&Claim| shown.is_some_and(|tag| claim.readings().any(|amount| tag.is(amount)));
    let priced = || offers.iter().filter(|claim| claim.amount.is_some());
    let cheapest =
        priced().min_by_key(|claim| (claim.stock == Stock::OutOfStock, claim.condition.is_some(), claim.amount));
    let claim =
        priced().filter(is_shown).min_by_key(|claim| claim.stock == Stock::OutOfStock).or(cheapest).or(offers.first());
    let has_dearer = |amount: Decimal| {
        priced().any(|other| other.amount > Some(amount))
            && !priced().any(|other| other.amount < Some(amount) && other.stock != Stock::OutOfStock)
    };
    let money = |amount, stated| {
        let written = shown.filter(|tag| tag.is(amount)).and_then(|tag| tag.unit);
        let currency = written.and_then(|unit| unit.currency()).or(stated).or_else(|| page.currency(written));
        Money::checked(amount, currency).and_then(Money::nonzero)
    };
    let claimed =
        claim.and_then(|claim| Some((claim, claim.readings().find(|amount| buy_box.shows(*amount)).or(claim.amount)?)));
    let (price, is_from) = match (claimed, shown) {
        (Some((claim, amount)), shown)
            if variant == Variant::Chosen || !(variant_is_missing || buy_box.overrules(amount)) =>
        {
            (
                money(amount, claim.currency),
                claim.is_from || has_dearer(amount) || shown.is_some_and(|tag| tag.is(amount) && tag.is_from),
            )
        }
        // The page was saved, or is rendered, without regard to the variant.
        (Some((claim, _)), Some(_)) if variant_is_missing && is_shown(&claim) => (None, false),
        (_, Some(tag)) => {
            let stated = claim.and_then(|it| it.currency).filter(|it| tag.unit.is_none_or(|unit| unit.fits(Some(*it))));
            (money(tag.value(stated.or_else(|| page.currency(tag.unit))), stated), tag.is_from)
        }
        _ => (None, false),
    };
    let stock = claim.filter(|_| !variant_is_missing).map(|it| it.stock).unwrap_or_default();
    (
        claim.filter(|_| !variant_is_missing),
        Quote { price, is_from: is_from && price.is_some(), stock, ..Quote::default() },
    )
}

#[cfg(test)]
mod tests;
