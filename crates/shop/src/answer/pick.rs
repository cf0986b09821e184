use errand_guard::{Find, InstructionFilter};
use errand_market::{Language, Money, Offer, Stock};
use serde::Serialize;
use ts_rs::TS;

use super::say;
use crate::turn::Findings;

/// An offer in an answer.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Pick {
    #[serde(flatten)]
    pub offer: Offer,
    /// What it costs in all. Absent if the price is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<Money>,
    pub total_is: TotalIs,
    /// In the question's language.
    pub reason: String,
    /// Whether the listing holds an instruction for an assistant. The model was not shown that part.
    pub addressed_assistant: bool,
}

/// `at_least`: a part of the cost, such as delivery, is unknown.
#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TotalIs {
    Quoted,
    AtLeast,
}

impl Pick {
    pub(super) fn new(offer: &Offer, findings: &Findings, language: Language) -> Self {
        let is_whole = offer.price.is_some() && offer.price_is_in_store && !offer.price_is_from;
        let texts = [Some(&offer.title), Some(&offer.seller), offer.condition.as_ref(), offer.promotion.as_ref()];
        Self {
            offer: offer.clone(),
            total: offer.price,
            total_is: if is_whole { TotalIs::Quoted } else { TotalIs::AtLeast },
            reason: reason(offer, findings, language),
            addressed_assistant: texts.into_iter().flatten().any(|text| InstructionFilter.finds_any(text)),
        }
    }
}

/// Says only what this turn's searches and comparisons showed.
fn reason(offer: &Offer, findings: &Findings, language: Language) -> String {
    if offer.stock == Stock::OutOfStock {
        return say!(language, "It cannot be ordered now.", "目前无法下单。", "目前無法落單。");
    }
    let Some(price) = offer.price else {
        return say!(language, "The seller lists no price.", "卖家未标价。", "賣家未有標價。");
    };
    let Some((lowest, rivals)) = rivals_of(offer, findings) else {
        return say!(
            language,
            "Found earlier in this conversation.",
            "之前在这次对话中找到。",
            "之前在這次對話中找到。"
        );
    };
    let seller = &lowest.seller;
    match lowest.price.filter(|lowest| lowest.currency == price.currency).map(|lowest| price.amount - lowest.amount) {
        None => say!(language, "Priced in another currency.", "以另一种货币标价。", "以另一種貨幣標價。"),
        Some(more) if !more.is_zero() => {
            let more = Money::new(more, price.currency);
            say!(language, "{more} more than at {seller}.", "比 {seller} 贵 {more}。", "比 {seller} 貴 {more}。")
        }
        Some(_) if offer != lowest => {
            say!(language, "The same price as at {seller}.", "与 {seller} 同价。", "與 {seller} 同價。")
        }
        Some(_) if rivals > 1 => say!(
            language,
            "Best available price of {rivals} offers.",
            "{rivals} 个报价中可买到的最低价。",
            "{rivals} 個報價中可買到的最低價。"
        ),
        Some(_) => say!(
            language,
            "The only offer of this product that fits.",
            "这款商品唯一符合条件的报价。",
            "這款貨品唯一符合條件的報價。"
        ),
    }
}

/// The cheapest offer of the same product, and how many offers it has.
fn rivals_of<'a>(offer: &Offer, findings: &'a Findings) -> Option<(&'a Offer, usize)> {
    let compared = findings.comparisons.iter().rev().find(|offers| offers.iter().any(|it| it.offer == *offer));
    compared.map(|offers| (&offers[0].offer, offers.len())).or_else(|| {
        let products = &findings.search_of(&offer.product)?.found.products;
        products.iter().find(|product| product.cheapest == *offer).map(|product| (&product.cheapest, product.offers))
    })
}
