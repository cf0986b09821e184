//! One row's cells by column, and the listing that they make.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};
use strum::EnumCount;

use super::columns::{Column, Terms};
use super::period::period;
use super::{Defaults, check_title};
use crate::language::Localized;
use crate::listing::{DESCRIPTION_BYTES, Listing, MAX_TITLE_BYTES, Quote, Sale, full_title, kinds_in};
use crate::money::{Convention, parse_charge, parse_price};
use crate::offer::BY_LINE;
use crate::pack::Pack;
use crate::text::{fold, pattern, site_of, start_of, tidy, web_address, words_of_html};
use crate::{Delivery, Money, Place, ShippingRate, Stock, Unit};

const OPTIONS: [Column; 7] = [
    Column::Colour,
    Column::Size,
    Column::Capacity,
    Column::Flavour,
    Column::Option1,
    Column::Option2,
    Column::Option3,
];
/// What a sheet's last row is called.
const SUMS: [&str; 9] = ["total", "totals", "subtotal", "grand total", "sum", "average", "合计", "总计", "小计"];

#[derive(Serialize, Deserialize)]
pub(super) struct Record<'a> {
    pub line: u64,
    pub terms: Cow<'a, Terms>,
    /// In the order of [`Column`].
    pub cells: Vec<Cow<'a, str>>,
}

impl<'a> Record<'a> {
    pub fn new(line: u64, terms: Cow<'a, Terms>) -> Self {
        Self { line, terms, cells: vec![Cow::Borrowed(""); Column::COUNT] }
    }

    pub fn get(&self, column: Column) -> &str {
        &self.cells[column as usize]
    }

    pub fn set(&mut self, column: Column, text: impl Into<Cow<'a, str>>) {
        self.cells[column as usize] = text.into();
    }

    pub fn fill(&mut self, column: Column, from: Column) {
        if self.get(column).is_empty() {
            self.cells.swap(column as usize, from as usize);
        }
    }

    fn text(&self, column: Column) -> Option<String> {
        Some(self.get(column)).filter(|text| !text.is_empty()).map(|text| tidy(start_of(text, 500)))
    }

    /// Without what a spreadsheet adds to a number: an apostrophe before it, or a point and a zero after it.
    pub fn code(&self, column: Column) -> Option<String> {
        let code = self.text(column)?;
        let whole = code.strip_suffix(".0").filter(|whole| whole.bytes().all(|byte| byte.is_ascii_digit()));
        Some(whole.unwrap_or(&code).trim_start_matches('\'').into())
    }

    pub fn listing(&self, convention: Convention, defaults: &Defaults) -> Result<Listing, String> {
        let brand = self.text(Column::Brand).unwrap_or_default();
        let title = |column| {
            if self.get(column).is_empty() {
                String::new()
            } else {
                full_title(&brand, &words_of_title(self.get(column)))
            }
        };
        if self.get(Column::Title).len() < 16
            && SUMS.contains(&fold(self.get(Column::Title)).trim_end_matches(':'))
            && brand.is_empty()
        {
            return Err("it is a sum, not a product".into());
        }
        let texts = |columns: &[Column]| columns.iter().filter_map(|column| self.text(*column)).collect();
        // Google's categories may be given as numbers.
        let paths = [Column::Category, Column::GoogleCategory]
            .into_iter()
            .flat_map(|column| start_of(self.get(column), 1000).lines());
        let kinds = paths.filter(|path| path.parse::<u32>().is_err()).flat_map(|path| kinds_in(path.split('>')));
        let quote = self.quote(convention, defaults)?;
        let measure = self.text(Column::Measure).map(|text| Pack::read(&text, quote.price.and_then(|it| it.currency)));
        // "Pack size" may be a count, or a size in words.
        let multipack = self.get(Column::Multipack).parse::<u32>();
        let listing = Listing {
            id: self
                .code(Column::Id)
                .or_else(|| self.code(Column::Sku))
                .unwrap_or_else(|| format!("{BY_LINE}{}", self.line)),
            title: Localized {
                en: title(Column::Title),
                hans: title(Column::TitleHans),
                hant: title(Column::TitleHant),
            },
            kinds: kinds.collect(),
            attributes: texts(&[Column::Material, Column::Pattern, Column::Gender]),
            variant: texts(&[&OPTIONS[..], &[Column::Multipack][..usize::from(multipack.is_err())]].concat()),
            description: start_of(&words_of_html(self.get(Column::Description)), DESCRIPTION_BYTES).into(),
            condition: self.text(Column::Condition),
            barcode: self.code(Column::Barcode),
            model: self.code(Column::Model),
            content: Pack::content_among(measure.into_iter(), None),
            multipack: multipack.ok().filter(|count| *count > 1),
            image: self
                .get(Column::Image)
                .split(", ")
                .next()
                .filter(|it| !it.is_empty())
                .and_then(web_address)
                .map(String::from),
            quotes: vec![quote],
            brand: brand.as_str().into(),
            ..Listing::default()
        };
        check_title(&listing).map(|()| listing.keyed())
    }

    fn quote(&self, mut convention: Convention, defaults: &Defaults) -> Result<Quote, String> {
        let stated = self.get(Column::Currency);
        let unit =
            Unit::parse(stated).ok_or_else(|| format!("{stated:?} is not a currency code such as USD or HKD"))?;
        let read = |column: Column, sign: &str, convention: Convention| {
            let unit = if stated.is_empty() { Unit::parse(sign).unwrap_or_default() } else { unit };
            let currency = unit.currency().or(convention.currency);
            if !unit.fits(currency) {
                return Err(format!("{column}: {unit} does not go with the currency that was named"));
            }
            parse_price(self.get(column), Convention { currency, ..convention })
                .map_err(|cause| format!("{column}: {cause}"))
        };
        let price = read(Column::Price, &self.terms.signs[0], convention)?;
        convention.currency = price.and_then(|price| price.currency).or(convention.currency);
        let sale = read(Column::SalePrice, &self.terms.signs[1], convention)?;
        if price.zip(sale).is_some_and(|(price, sale)| price.currency.is_some() && price.currency != sale.currency) {
            return Err("its price and its sale price are in different currencies".into());
        }
        let url = match self.get(Column::Link) {
            "" => None,
            link if link.starts_with("www.") => web_address(&format!("https://{link}")),
            link => Some(web_address(link).ok_or_else(|| format!("link: {link:?} is not an http or https address"))?),
        };
        let delivery = Delivery {
            from: Some(self.get(Column::ShipsFrom))
                .filter(|it| !it.is_empty())
                .and_then(|country| country.parse().ok()),
            includes_tax: self.terms.includes_tax,
            rates: shipping_rates(self.get(Column::Shipping), convention),
            ..Delivery::default()
        };
        let subscription = self.text(Column::Subscription);
        Ok(Quote {
            seller: self
                .text(Column::Seller)
                .as_deref()
                .or(url.as_ref().map(site_of))
                .unwrap_or(defaults.seller)
                .into(),
            url: url.map(String::from),
            stock: [Column::Availability, Column::Quantity]
                .into_iter()
                .map(|column| stock(self.get(column)))
                .find(|it| *it != Stock::Unknown)
                .unwrap_or_default(),
            price: price.map(|price| Money::new(price.amount, price.currency.or(sale.and_then(|it| it.currency)))),
            sale: sale
                .filter(|sale| price.is_none_or(|price| sale.amount < price.amount))
                .map(|price| self.sale_period().map(|period| Sale { price, period }))
                .transpose()?,
            promotion: self.text(Column::Promotion).as_deref().unwrap_or_default().into(),
            is_from: subscription.is_some(),
            warning: subscription.map(|terms| format!("Further payments: {terms}")),
            delivery: delivery.if_any(),
            ..Quote::default()
        })
    }

    fn sale_period(&self) -> Result<Option<(Timestamp, Timestamp)>, String> {
        match self.get(Column::SalePeriod) {
            "" => period(self.get(Column::SaleStarts), self.get(Column::SaleEnds)),
            both => both.split_once('/').map_or_else(|| period(both, "?"), |(start, end)| period(start, end)),
        }
    }
}

/// A title may hold a bracket or an ampersand honestly, so it is HTML only with a closing tag or an entity.
fn words_of_title(title: &str) -> String {
    let is_html = title.contains("</") || (title.contains('&') && title.contains(';'));
    if is_html && title.len() <= MAX_TITLE_BYTES { words_of_html(title) } else { tidy(title) }
}

/// A word, or a count.
fn stock(cell: &str) -> Stock {
    match cell.trim_start_matches('\'').replace(',', ".").parse::<f64>() {
        _ if cell.is_empty() => Stock::Unknown,
        Ok(count) if count > 0.0 => Stock::InStock,
        Ok(count) if count <= 0.0 => Stock::OutOfStock,
        _ => Stock::parse(cell),
    }
}

/// A plain charge, or Google's `country:region:service:price`, several of them parted by commas. What cannot be read,
/// such as "2 days", leaves the shipping unknown.
fn shipping_rates(cell: &str, convention: Convention) -> Vec<ShippingRate> {
    static NEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r", ?(?:[A-Za-z]{2})?:"));
    let charge = |text: &str| parse_charge(text, convention).ok().flatten();
    let rate = |entry: &str| {
        let parts: Vec<_> = entry.trim_start_matches(',').split(':').map(str::trim).collect();
        let (country, region) = (parts[0], if parts.len() > 3 { parts[1] } else { "" });
        let has_sign =
            |part: &&&str| parse_charge(part, None.into()).is_ok_and(|it| it.is_some_and(|it| it.currency.is_some()));
        let price = charge(parts.iter().skip(1).find(has_sign).or(parts.get(3)).or(parts.last())?)?;
        let to = match (parts.len(), country, region) {
            (1, ..) | (_, "", "") => None,
            (_, country, "") => Some(country.parse::<Place>().ok()?),
            _ => Some(format!("{country}-{region}").parse().ok()?),
        };
        Some(ShippingRate::quoted(to, price))
    };
    if cell.is_empty() {
        return Vec::new();
    }
    let starts: Vec<_> =
        [0].into_iter().chain(NEXT.find_iter(cell).map(|it| it.start()).take(300)).chain([cell.len()]).collect();
    starts.windows(2).filter_map(|span| rate(&cell[span[0]..span[1]])).collect()
}
