//! What an answer says of totals. One with an unknown part is never called cheaper, or within budget, without a word.

use errand_market::{Cost, Language, LineKind, Offer, Order, Stock, TotalIs, UnitPrice};

use super::{list, name_of, say};
use crate::findings::{Findings, Searched};
use crate::picker;
use crate::registry::Registered;
use crate::turn::ShopTurn;

/// It is called the cheapest only if a search by price found nothing lower.
pub(super) fn lead(offer: &Offer, searched: Option<&Searched>, findings: &Findings, language: Language) -> String {
    let [title, seller] = name_of(offer);
    let (pricing, cost) = (&findings.pricing, findings.pricing.cost(offer));
    let Some((price, total)) = offer.price.zip(cost.total).filter(|_| offer.is_buyable()) else {
        return match offer.stock {
            Stock::OutOfStock => say!(
                language,
                "I found {title} at {seller}, but it is out of stock.",
                "在 {seller} 找到 {title}，但目前缺货。",
                "在 {seller} 找到 {title}，但目前缺貨。"
            ),
            _ => say!(
                language,
                "I could not read a price for “{title}” at {seller}.",
                "未能读取 {seller} 的“{title}”的价格。",
                "未能讀取 {seller} 的「{title}」的價格。"
            ),
        };
    };
    let by_price = searched.filter(|it| it.search.order == Order::Price && !it.found.only_suggested);
    let rivals = by_price.iter().flat_map(|it| &it.found.products).flat_map(|product| &product.offers);
    let rivals: Vec<_> =
        rivals.filter(|it| it.is_buyable()).map(|rival| pricing.cost(findings.as_quoted(rival))).collect();
    let beats_all = |part: fn(&Cost) -> Option<errand_market::Money>| {
        let is_lower = |rival: &Cost| {
            part(rival)
                .zip(part(&cost))
                .is_some_and(|(theirs, ours)| theirs.currency == ours.currency && theirs.amount < ours.amount)
        };
        !rivals.is_empty() && !rivals.iter().any(is_lower)
    };
    let price = if offer.price_is_from {
        say!(language, "from {price}", "{price} 起", "{price} 起")
    } else {
        price.to_string()
    };
    let leads_by_unit = searched.is_some_and(|it| {
        it.search.order == Order::UnitPrice
            && !it.found.only_suggested
            && it.offers.first().is_some_and(|first| first.offer == *offer)
    });
    if let Some(UnitPrice { price: each, per }) = offer.unit_price.filter(|_| leads_by_unit) {
        say!(
            language,
            "The best value I found is {title}, {price} ({each}/{per}) at {seller}.",
            "按单价最划算的是 {title}，{seller} 售价 {price}（{each}/{per}）。",
            "按單價最划算的是 {title}，{seller} 售價 {price}（{each}/{per}）。"
        )
    } else if beats_all(|cost| cost.total) && beats_all(|cost| cost.lines[0].amount) && !offer.price_is_from {
        say!(
            language,
            "The lowest price I found is {price}, for {title} at {seller}.",
            "找到的最低价是 {price}：{seller} 的 {title}。",
            "找到的最低價是 {price}：{seller} 的 {title}。"
        )
    } else if beats_all(|cost| cost.total) && cost.total_is != TotalIs::AtLeast {
        say!(
            language,
            "The lowest total I found is {total}, for {title}, priced {price} at {seller}.",
            "找到的最低总价是 {total}：{seller} 的 {title}，标价 {price}。",
            "找到的最低總價是 {total}：{seller} 的 {title}，標價 {price}。"
        )
    } else if findings.pages.len() == 1 && searched.is_none() {
        say!(
            language,
            "{title} is {price} at {seller}.",
            "{seller} 的 {title} 售价 {price}。",
            "{seller} 的 {title} 售價 {price}。"
        )
    } else {
        say!(
            language,
            "My first pick is {title}, {price} at {seller}.",
            "首选是 {title}，{seller} 售价 {price}。",
            "首選是 {title}，{seller} 售價 {price}。"
        )
    }
}

/// The first pick's total, and how far the picks' totals can be relied on.
pub(super) fn totals(
    turn: &ShopTurn,
    findings: &Findings,
    chosen: &[Registered],
    searched: Option<&Searched>,
) -> Vec<String> {
    let language = turn.question().language;
    let costs: Vec<_> = chosen
        .iter()
        .filter(|it| it.offer.is_buyable())
        .map(|it| (it.offer.price, findings.pricing.cost(&it.offer)))
        .collect();
    let Some((price, first)) = costs.first().filter(|_| chosen[0].offer.is_buyable()) else { return Vec::new() };
    let (Some(total), unknown) = (first.total, unknown_parts(first, language)) else { return Vec::new() };
    let mut sentences = Vec::new();
    sentences.extend(match first.total_is {
        TotalIs::Quoted if Some(total) == *price => None,
        TotalIs::Quoted => Some(say!(language, "It comes to {total} in all.", "合计 {total}。", "合計 {total}。")),
        TotalIs::Estimated => {
            Some(say!(language, "It comes to about {total} in all.", "合计约 {total}。", "合計約 {total}。"))
        }
        TotalIs::AtLeast => Some(say!(
            language,
            "It comes to at least {total}, with {unknown} unknown.",
            "合计至少 {total}，{unknown}未知。",
            "合計至少 {total}，{unknown}未知。"
        )),
    });
    let is_open = |(_, cost): &(_, Cost)| cost.total_is == TotalIs::AtLeast;
    let has_rivals = costs.len() > 1
        || searched.is_some_and(|it| it.found.products.iter().map(|product| product.sellers).sum::<usize>() > 1);
    if is_open(&costs[0]) && has_rivals {
        sentences.push(say!(
            language,
            "Another offer may cost less in the end.",
            "其他报价最终可能更便宜。",
            "其他報價最終可能更便宜。"
        ));
    }
    let has_ceiling = |it: &Registered| picker::limits_of(turn, findings, it).budget.max.is_some();
    if chosen.iter().any(has_ceiling) && costs.iter().any(is_open) {
        sentences.push(say!(
            language,
            "A total that reads “at least” may end up over your budget.",
            "标明“至少”的总价最终可能超出预算。",
            "標明「至少」的總價最終可能超出預算。"
        ));
    }
    let to = findings.pricing.ship_to.as_ref().filter(|_| first.lines.len() > 1);
    sentences.extend(to.map(|to| {
        say!(language, "Totals are for delivery to {to}.", "总价按寄往 {to} 计算。", "總價按寄往 {to} 計算。")
    }));
    sentences.extend(costs.iter().filter_map(|(_, cost)| cost.rate_date).min().map(|date| {
        say!(
            language,
            "Converted at the reference rate of {date}.",
            "按 {date} 的参考汇率换算。",
            "按 {date} 的參考匯率換算。"
        )
    }));
    sentences
}

fn unknown_parts(cost: &Cost, language: Language) -> String {
    let name = |kind| match kind {
        LineKind::Item => say!(language, "the exact price", "确切价格", "確實價格"),
        LineKind::Shipping => say!(language, "shipping", "运费", "運費"),
        LineKind::Duty => say!(language, "duty", "关税", "關稅"),
        LineKind::Fee => say!(language, "fees", "手续费", "手續費"),
        LineKind::Tax => say!(language, "tax", "税费", "稅項"),
    };
    let mut names: Vec<_> = cost.unknown_lines().map(name).collect();
    match names.pop() {
        Some(last) if language == Language::English && !names.is_empty() => {
            format!("{} and {last}", list(&names, language))
        }
        last => list(&names.into_iter().chain(last).collect::<Vec<_>>(), language),
    }
}
