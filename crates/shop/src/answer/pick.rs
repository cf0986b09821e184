use errand_guard::{Find, InstructionFilter};
use errand_market::{Cost, Language, Money, Offer, Stock, TotalIs};
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::say;
use crate::findings::Findings;
use crate::registry::Link;

const OTHER_SELLERS: usize = 5;

/// An offer in an answer.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Pick {
    #[serde(flatten)]
    pub offer: Offer,
    #[serde(flatten)]
    pub cost: Cost,
    /// In the question's language.
    pub reason: String,
    /// Whether the listing holds an instruction for an assistant. The model was not shown that part.
    pub addressed_assistant: bool,
    /// Up to 5 more offers of the same product that fit, cheapest first.
    pub other_sellers: Vec<OtherSeller>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct OtherSeller {
    pub seller: String,
    pub url: Option<String>,
    pub stock: Stock,
    pub total: Option<Money>,
    pub total_is: TotalIs,
}

impl Pick {
    pub(super) fn new(offer: &Offer, findings: &Findings, language: Language) -> Self {
        let remarks = [&offer.variant, &offer.condition, &offer.promotion, &offer.warning].into_iter().flatten();
        let other = |it: &Offer| {
            let Cost { total, total_is, .. } = findings.pricing.cost(it);
            OtherSeller { seller: it.seller.clone(), url: it.url.clone(), stock: it.stock, total, total_is }
        };
        let rivals = rivals_of(offer, findings).map(|(offers, _)| offers).unwrap_or_default();
        Self {
            other_sellers: rivals.into_iter().filter(|it| *it != offer).take(OTHER_SELLERS).map(other).collect(),
            offer: offer.clone(),
            cost: findings.pricing.cost(offer),
            reason: reason(offer, findings, language),
            addressed_assistant: remarks
                .chain([&offer.title, &offer.seller])
                .any(|text| InstructionFilter.finds_any(text)),
        }
    }
}

/// Says only what this turn's searches and comparisons showed.
fn reason(offer: &Offer, findings: &Findings, language: Language) -> String {
    if offer.stock == Stock::OutOfStock {
        return say!(language, "It cannot be ordered now.", "目前无法下单。", "目前無法落單。");
    }
    let cost = findings.pricing.cost(offer);
    let Some(total) = cost.total else {
        return say!(language, "The seller lists no price.", "卖家未标价。", "賣家未有標價。");
    };
    let Some((lowest, rivals)) = rivals_of(offer, findings).map(|(offers, count)| (offers[0], count)) else {
        return match findings.pages.iter().flatten().find(|page| page.offer == *offer).map(|page| page.link) {
            Some(Link::Found) => {
                say!(language, "From a page that a web search found.", "来自网页搜索结果。", "來自網頁搜尋結果。")
            }
            Some(_) => say!(language, "From the page that you linked.", "来自你给的链接。", "來自你提供的連結。"),
            None => say!(
                language,
                "Found earlier in this conversation.",
                "之前在这次对话中找到。",
                "之前在這次對話中找到。"
            ),
        };
    };
    let (seller, best) = (&lowest.seller, findings.pricing.cost(lowest));
    let doubt = match [&cost, &best].iter().any(|it| it.total_is == TotalIs::AtLeast) {
        true => say!(language, ", before unknown costs", "（未计未知费用）", "（未計未知費用）"),
        false => String::new(),
    };
    match best.total.filter(|best| best.currency == total.currency).map(|best| total.amount - best.amount) {
        None => say!(language, "Priced in another currency.", "以另一种货币标价。", "以另一種貨幣標價。"),
        Some(more) if !more.is_zero() => {
            let more = Money::new(more, total.currency);
            say!(
                language,
                "{more} more than at {seller}{doubt}.",
                "比 {seller} 贵 {more}{doubt}。",
                "比 {seller} 貴 {more}{doubt}。"
            )
        }
        Some(_) if offer != lowest => {
            say!(
                language,
                "The same price as at {seller}{doubt}.",
                "与 {seller} 同价{doubt}。",
                "與 {seller} 同價{doubt}。"
            )
        }
        Some(_) if rivals > 1 => say!(
            language,
            "Best available price of {rivals} offers{doubt}.",
            "{rivals} 个报价中可买到的最低价{doubt}。",
            "{rivals} 個報價中可買到的最低價{doubt}。"
        ),
        Some(_) => say!(
            language,
            "The only offer of this product that fits.",
            "这款商品唯一符合条件的报价。",
            "這款貨品唯一符合條件的報價。"
        ),
    }
}

/// The known offers of the same product, itself among them, cheapest first, and how many offers it has.
fn rivals_of<'a>(offer: &Offer, findings: &'a Findings) -> Option<(Vec<&'a Offer>, usize)> {
    let searched =
        findings.product(&offer.product).map(|product| (product.offers.iter().collect::<Vec<_>>(), product.sellers));
    let compared =
        findings.comparisons.iter().rev().map(|offers| (offers.iter().map(|it| &it.offer).collect(), offers.len()));
    let (offers, count) = searched
        .into_iter()
        .chain(compared)
        .find(|(offers, _)| offers.iter().any(|it| findings.as_quoted(it) == offer))?;
    let mut offers: Vec<_> = offers.into_iter().map(|it| findings.as_quoted(it)).collect();
    offers.sort_by_cached_key(|it| findings.pricing.rank(it));
    Some((offers, count))
}
