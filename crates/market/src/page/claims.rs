//! What a page's markup says of its own product, and of the variant in the link.

use rust_decimal::Decimal;
use serde_json::Value;
use url::Url;

use super::choices::chosen_offer;
use super::document::Page;
use super::markup::{json_ld, microdata, open_graph};
use super::schema_org::{Claim, claim_of, condition_of, currency_of, is_a, name_of};
use crate::json::Loose;
use crate::listing::{Listing, kinds_in};
use crate::text::tokens;
use crate::{Rating, Stock};

const MAX_OFFERS: usize = 1000;

#[derive(Default)]
pub(super) struct Claims {
    /// With no quote.
    pub listing: Listing,
    /// The link's variant, or else all of them.
    pub offers: Vec<Claim>,
    pub variant: Variant,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Variant {
    #[default]
    NotNamed,
    /// The link picked it out of several. The page may still show another, until its scripts have run.
    Chosen,
    /// The link names one, and the markup only others.
    Missing,
}

impl Claim {
    pub fn readings(&self) -> impl Iterator<Item = Decimal> {
        self.amount.into_iter().chain(self.other_reading)
    }

    pub fn describe(&self, listing: &mut Listing) {
        // A variant's name may be only "Red / L".
        match &self.name {
            Some(name) if tokens(&listing.title.en).iter().take(1).all(|first| tokens(name).contains(first)) => {
                listing.title = name.as_str().into()
            }
            Some(name) if !listing.title.en.contains(name) && name != "Default Title" => {
                listing.title.en += &format!(" - {name}")
            }
            _ => {}
        }
        self.sku.iter().for_each(|sku| listing.id.clone_from(sku));
        listing.barcode = self.barcode.clone().or(listing.barcode.take());
        listing.condition = self.condition.clone().or(listing.condition.take());
        listing.variant.extend(self.variant.iter().cloned());
    }

    fn is_linked_by(&self, link: &Url) -> bool {
        let is_in_link = |own: &Url| {
            let has_pair = |pair| link.query_pairs().any(|it| it == pair);
            let is_marked = own.query().is_some() || own.fragment().is_some();
            own.query_pairs().filter(|(name, _)| !name.starts_with("utm_")).all(has_pair)
                && (own.query().is_some() || own.fragment() == link.fragment())
                && (is_marked || own.path() == link.path() && link.query().is_none())
        };
        self.links.iter().any(is_in_link)
            || self.sku.as_ref().is_some_and(|sku| link.query_pairs().any(|(_, value)| value == *sku))
    }
}

impl Claims {
    /// The first kind of markup that has a price gives the offers, and the others fill in the rest.
    pub fn of(page: &Page, heading: Option<&str>) -> Self {
        let mut all = Self::default();
        for items in [json_ld(page), microdata(page), open_graph(page)] {
            let Some(product) = main_product(&items, page, heading) else { continue };
            let (offers, has_price) =
                (offers_of(product, &items, page), |offers: &[Claim]| offers.iter().any(|it| it.amount.is_some()));
            if all.offers.is_empty() || (!has_price(&all.offers) && has_price(&offers)) {
                let stock = all.offers.first().map(|it| it.stock).unwrap_or_default();
                all.offers = offers;
                all.offers.iter_mut().filter(|it| it.stock == Stock::Unknown).for_each(|it| it.stock = stock);
            } else if let ([ours], [theirs]) = (&mut all.offers[..], &offers[..]) {
                ours.currency = ours.currency.or(theirs.currency);
                ours.stock = if ours.stock == Stock::Unknown { theirs.stock } else { ours.stock };
            }
            fill(&mut all.listing, product, page);
        }
        let Some(link) = &page.url else { return all };
        let linked: Vec<_> = all.offers.iter().filter(|it| it.is_linked_by(link)).cloned().collect();
        let names_another = |own: &Url| {
            own.query_pairs()
                .any(|(name, _)| !name.starts_with("utm_") && link.query_pairs().any(|(theirs, _)| theirs == name))
        };
        if (1..all.offers.len()).contains(&linked.len()) {
            // A variant with a path of its own is the one that the page shows.
            let is_beside_path = link.query().is_some() || link.fragment().is_some();
            (all.variant, all.offers) = (if is_beside_path { Variant::Chosen } else { Variant::NotNamed }, linked);
        } else if let Some(chosen) = chosen_offer(page, link).map(|offer| claim_of(&offer, page)) {
            let same = all
                .offers
                .iter()
                .find(|it| it.amount == chosen.amount && !it.is_from && chosen.stock == Stock::Unknown)
                .cloned();
            let currency = chosen.currency.or(all.offers.first().and_then(|it| it.currency));
            (all.variant, all.offers) = (Variant::Chosen, vec![same.unwrap_or(Claim { currency, ..chosen })]);
        } else if linked.is_empty() && all.offers.iter().flat_map(|it| &it.links).any(names_another) {
            all.variant = Variant::Missing;
        }
        all
    }
}

/// The items that the page is about, and not those that it lists.
fn subjects<'a>(item: &'a Value, found: &mut Vec<&'a Value>) {
    for item in item.each() {
        found.push(item);
        ["@graph", "mainEntity", "mainEntityOfPage", "itemOffered"]
            .iter()
            .for_each(|name| subjects(&item[name], found));
    }
}

fn main_product<'a>(items: &'a [Value], page: &Page, heading: Option<&str>) -> Option<&'a Value> {
    let mut all = Vec::new();
    items.iter().for_each(|item| subjects(item, &mut all));
    let is_product = |item: &&Value| {
        is_a(item, &["product", "productgroup", "individualproduct", "productmodel", "book", "car", "vehicle", "offer"])
    };
    let products: Vec<_> = all.into_iter().filter(is_product).collect();
    let title = tokens(&[heading, page.title()].into_iter().flatten().collect::<Vec<_>>().join(" "));
    // How much of its name is in the page's title, in tenths.
    let likeness = |product: &Value| {
        let name = tokens(&name_of(&product["name"])?);
        let pieces: Vec<_> = name.iter().flat_map(|it| it.pieces()).take(100).collect();
        let shared =
            pieces.iter().filter(|piece| title.iter().flat_map(|it| it.pieces()).any(|it| it == **piece)).count();
        Some(((shared * 10).checked_div(pieces.len())?, shared))
    };
    let has_offers = |product: &Value| ["offers", "hasVariant", "price"].iter().any(|name| !product[name].is_null());
    let rank =
        |product: &&Value| (has_offers(product), likeness(product).unwrap_or((5, 0)), is_a(product, &["productgroup"]));
    let least = if products.len() > 1 { 6 } else { 2 };
    let is_plausible = |product: &&Value| {
        title.is_empty() || likeness(product).map_or(products.len() <= 2, |(tenths, _)| tenths >= least)
    };
    products.iter().copied().filter(is_plausible).rev().max_by_key(rank)
}

fn barcode_of(item: &Value) -> Option<String> {
    ["gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"].into_iter().find_map(|name| item[name].text())
}

fn fill(listing: &mut Listing, product: &Value, page: &Page) {
    let texts = [
        (&mut listing.title.en, name_of(&product["name"])),
        (&mut listing.brand.en, name_of(&product["brand"]).filter(|brand| !brand.contains("://"))),
        (&mut listing.description, name_of(&product["description"])),
        (&mut listing.id, product["sku"].text().or_else(|| product["productID"].text())),
    ];
    for (own, stated) in texts.into_iter().filter(|(own, _)| own.is_empty()) {
        *own = stated.unwrap_or_default();
    }
    let (image, rating) = (product["image"].first(), product["aggregateRating"].first());
    let count = ["reviewCount", "ratingCount"].into_iter().find_map(|name| rating[name].count());
    let rating =
        || Rating::out_of(rating["bestRating"].number().unwrap_or(5.0), rating["ratingValue"].number()?, count);
    listing.rating = listing.rating.or_else(rating);
    listing.image = listing.image.take().or_else(|| Some(page.address(&image.text().or(image["url"].text())?)?.into()));
    listing.barcode = listing.barcode.take().or(barcode_of(product));
    listing.model = listing.model.take().or(product["mpn"].text());
    listing.condition = listing.condition.take().or(condition_of(product));
    listing.kinds.extend(name_of(&product["category"]).iter().flat_map(|path| kinds_in(path.split('>'))));
}

fn offers_of(product: &Value, items: &[Value], page: &Page) -> Vec<Claim> {
    let mut known = Vec::new();
    items.iter().for_each(|item| subjects(item, &mut known));
    let whole = |item| resolved(item, &known);
    // Variants may point to their group, and not be listed in it.
    let is_its_variant = |item: &&Value| !product["@id"].is_null() && item["isVariantOf"]["@id"] == product["@id"];
    let variants: Vec<_> = product["hasVariant"]
        .each()
        .take(MAX_OFFERS)
        .map(whole)
        .chain(known.iter().copied().filter(is_its_variant))
        .collect();
    let mut claims = Vec::new();
    for owner in if variants.iter().any(|it| !it["offers"].is_null()) { variants } else { vec![product] } {
        let offers: Vec<_> = owner["offers"].each().take(MAX_OFFERS).map(whole).collect();
        for outer in if offers.is_empty() { vec![owner] } else { offers } {
            let is_listed = outer["offers"].each().any(|inner| !inner["price"].is_null());
            for offer in if is_listed { outer["offers"].each().take(MAX_OFFERS).collect() } else { vec![outer] } {
                let mut claim = claim_of(offer, page);
                claim.currency = claim.currency.or(currency_of(outer));
                let is_variant = !std::ptr::eq(owner, product);
                let item = if is_variant { owner } else { offer["itemOffered"].first() };
                claim.name =
                    name_of(&item["name"]).or(name_of(&offer["name"]).filter(|_| product["offers"].each().count() > 1));
                claim.sku = offer["sku"].text().or(item["sku"].text());
                claim.barcode = barcode_of(offer).or(barcode_of(item));
                claim.variant = ["color", "size"].into_iter().filter_map(|name| name_of(&item[name])).collect();
                claim.links = [&offer["url"], &item["url"], &item["@id"]]
                    .into_iter()
                    .filter_map(|link| page.address(&link.text()?))
                    .collect();
                claims.push(claim);
            }
        }
    }
    claims.truncate(MAX_OFFERS);
    claims
}

/// The item that a bare `@id` points to.
fn resolved<'a>(item: &'a Value, known: &[&'a Value]) -> &'a Value {
    let is_pointer = item.as_object().is_some_and(|it| it.len() == 1 && it.contains_key("@id"));
    known.iter().copied().take_while(|_| is_pointer).find(|it| it["@id"] == item["@id"]).unwrap_or(item)
}
