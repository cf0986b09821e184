//! What an answer says of the limits: which were applied, and what they ruled out.

use errand_market::{Breach, Budget, Condition, Filter, Language, LeftOut, Miss, Money, Unit, UnitCap};
use rust_decimal::Decimal;

use super::{list, name_of, say};
use crate::picker::{Dropped, Why};
use crate::registry::Link;

/// With no pick, this many of the offers that were dropped are named.
const NAMED: usize = 2;

/// The limits as they were applied, so that a misreading is plain to see.
pub(super) fn applied(filter: &Filter, language: Language, vetted: impl Fn(String) -> String) -> Vec<String> {
    let Budget { min, max, unit } = filter.budget;
    let money = |amount: Decimal, unit: Unit| match unit {
        Unit::Exactly(currency) => Money::new(amount, Some(currency)).to_string(),
        open => format!("{open}{amount}"),
    };
    let budget = match (min.map(|min| money(min, unit)), max.map(|max| money(max, unit))) {
        (Some(min), Some(max)) => {
            Some(say!(language, "Price: {min} to {max}.", "价格：{min} 至 {max}。", "價格：{min} 至 {max}。"))
        }
        (Some(min), None) => {
            Some(say!(language, "Price: {min} or more.", "价格：{min} 或以上。", "價格：{min} 或以上。"))
        }
        (None, Some(max)) => Some(say!(language, "Price: up to {max}.", "价格：{max} 以内。", "價格：{max} 以內。")),
        (None, None) => None,
    };
    let cap = filter.unit_cap.map(|UnitCap { max, per, unit }| {
        let max = money(max.round_dp(2), unit);
        say!(language, "Unit price: up to {max}/{per}.", "单价：{max}/{per} 以内。", "單價：{max}/{per} 以內。")
    });
    let listed = |words: &[String]| Some(vetted(list(words, language))).filter(|words| !words.is_empty());
    let words = [
        listed(&filter.exclude)
            .map(|words| say!(language, "Left out: {words}.", "已排除：{words}。", "已排除：{words}。")),
        listed(&filter.brands)
            .map(|brands| say!(language, "Only by {brands}.", "只看 {brands} 品牌。", "只看 {brands} 品牌。")),
        listed(&filter.sellers)
            .map(|sellers| say!(language, "Only at {sellers}.", "只看 {sellers}。", "只看 {sellers}。")),
    ];
    let condition = filter.condition.map(|condition| match condition {
        Condition::New => say!(language, "New only.", "只看全新。", "只看全新。"),
        Condition::Used => say!(language, "Used only.", "只看二手。", "只看二手。"),
    });
    let stock = filter.in_stock.then(|| {
        say!(language, "Nothing that is marked out of stock.", "不含标明缺货的商品。", "不含標明缺貨的貨品。")
    });
    [budget, cap].into_iter().chain(words).chain([condition, stock]).flatten().collect()
}

/// When nothing fits: how near the nearest came, and which other limits ruled offers out.
pub(super) fn ruled_out(LeftOut { counts, nearest }: &LeftOut, language: Language) -> Vec<String> {
    let nearest = nearest.iter().flat_map(|miss| {
        let (price, gap) = (price_of(miss), gap_of(miss, language));
        [
            say!(language, "The nearest price is {price}.", "最接近的价格是 {price}。", "最接近的價格是 {price}。"),
            say!(language, "It is {gap}.", "{gap}。", "{gap}。"),
        ]
    });
    let counted = counts.iter().filter(|(breach, _)| !matches!(breach, Breach::OtherCurrency(_)));
    let counted: Vec<_> = counted
        .map(|(breach, count)| {
            let why = breach_of(breach, language);
            say!(language, "{count} ({why})", "{count} 个（{why}）", "{count} 個（{why}）")
        })
        .collect();
    let counted = Some(list(&counted, language)).filter(|counted| !counted.is_empty());
    let counted =
        counted.map(|it| say!(language, "Offers ruled out: {it}.", "被排除的报价：{it}。", "被排除的報價：{it}。"));
    nearest.chain(counted).collect()
}

/// Beside picks it names only what the user pasted, and counts the rest.
pub(super) fn dropped(all: &[Dropped], has_picks: bool, language: Language) -> Vec<String> {
    let is_named = |(at, it): &(usize, &Dropped)| it.offer.link != Link::Found || (!has_picks && *at < NAMED);
    let (named, counted): (Vec<_>, Vec<_>) = all.iter().enumerate().partition(is_named);
    let named = named.into_iter().map(|(_, Dropped { offer, why: reason })| {
        let ([title, seller], why) = (name_of(&offer.offer), why(reason, language));
        say!(
            language,
            "I left out {title} at {seller}: {why}.",
            "已略过 {seller} 的 {title}：{why}。",
            "已略過 {seller} 的 {title}：{why}。"
        )
    });
    let unfit = counted.iter().filter(|(_, it)| matches!(it.why, Why::Breaks(_))).count();
    let stale = counted.len() - unfit;
    let counts = [
        (unfit > 0).then(|| {
            say!(
                language,
                "Offers left out for breaking your limits: {unfit}.",
                "因不符合条件而略过的报价：{unfit} 个。",
                "因不符合條件而略過的報價：{unfit} 個。"
            )
        }),
        (stale > 0).then(|| {
            say!(
                language,
                "Earlier offers that I could not find again: {stale}.",
                "未能再次找到的旧报价：{stale} 个。",
                "未能再次找到的舊報價：{stale} 個。"
            )
        }),
    ];
    named.chain(counts.into_iter().flatten()).collect()
}

pub(crate) fn why(why: &Why, language: Language) -> String {
    match why {
        Why::Breaks(breach) => breach_of(breach, language),
        Why::Gone => {
            say!(language, "it is no longer listed within your limits", "已没有符合条件的报价", "已沒有符合條件的報價")
        }
        Why::Unchecked => {
            say!(language, "its price is old, and could not be checked", "价格已过时且无法核实", "價格已過時且無法核實")
        }
        Why::SameAs(id) => format!("the same product as {id}, which costs no more"),
    }
}

fn breach_of(breach: &Breach, language: Language) -> String {
    match breach {
        Breach::Excluded(word) => say!(language, "“{word}” is refused", "含有“{word}”", "含有「{word}」"),
        Breach::OtherBrand => say!(language, "another brand", "其他品牌", "其他品牌"),
        Breach::OtherSeller => say!(language, "another shop", "其他商家", "其他商戶"),
        Breach::OtherCondition => say!(language, "another condition", "新旧不符", "新舊不符"),
        Breach::NotInStock => say!(language, "not in stock", "没有现货", "沒有現貨"),
        Breach::UnknownSize => say!(language, "no such unit price", "无法得出该单价", "無法得出該單價"),
        Breach::Unpriced => say!(language, "no price", "未标价", "未有標價"),
        Breach::OtherCurrency(_) => say!(language, "its currency cannot be converted", "货币无法换算", "貨幣無法換算"),
        Breach::Price(miss) => {
            let (price, gap) = (price_of(miss), gap_of(miss, language));
            say!(language, "it comes to {price}, which is {gap}", "合计 {price}，{gap}", "合計 {price}，{gap}")
        }
    }
}

fn price_of(Miss { total, per, .. }: &Miss) -> String {
    per.map_or(total.to_string(), |per| format!("{total}/{per}"))
}

fn gap_of(miss: &Miss, language: Language) -> String {
    let gap = price_of(&Miss { total: Money { amount: miss.over_by.amount.abs(), ..miss.over_by }, ..*miss });
    match miss.over_by.amount.is_sign_positive() {
        true => say!(language, "{gap} over the limit", "超出上限 {gap}", "超出上限 {gap}"),
        false => say!(language, "{gap} under your least", "低于下限 {gap}", "低於下限 {gap}"),
    }
}
