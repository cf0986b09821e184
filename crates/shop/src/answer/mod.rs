//! Writes the answer, in the question's language, from what the tools found.

mod caveats;
mod cost;
mod limits;
mod memory;
mod pick;

pub(crate) use caveats::{failures, search_notes};
use errand_guard::{Find, InstructionFilter};
use errand_market::text::fold;
use errand_market::{Filter, Language, Offer, Search, mentions};
use errand_runtime::{Answer, FallbackReason, Mode};
pub(crate) use limits::why;
pub(crate) use memory::on_preferences;
pub use pick::Pick;
use serde_json::{Value, json};

use crate::findings::{Findings, Searched};
use crate::picker;
use crate::prose::Prose;
use crate::question::{MAX_CHARS, Question};
use crate::registry::Registered;
use crate::turn::ShopTurn;

/// One sentence, in English, simplified Chinese and traditional Chinese.
macro_rules! say {
    ($language:expr, $english:literal, $simplified:literal, $traditional:literal) => {
        match $language {
            Language::English => std::fmt::format(format_args!($english)),
            Language::Simplified => std::fmt::format(format_args!($simplified)),
            Language::Traditional => std::fmt::format(format_args!($traditional)),
        }
    };
}
use say;

fn picks(turn: &ShopTurn, findings: &Findings, chosen: &[Registered]) -> Vec<Value> {
    chosen.iter().map(|it| json!(Pick::new(&it.offer, findings, turn.question().language))).collect()
}

pub(crate) fn summary(turn: &ShopTurn, findings: &Findings, chosen: &[Registered]) -> Answer {
    let language = turn.question().language;
    let searched = match chosen.first() {
        Some(first) => findings.search_of(&first.offer.product),
        None => most_telling(findings, turn.question()),
    };
    // These sentences quote what was searched for, which a model chose.
    let vetted = |mut sentence: String| {
        if turn.mode == Mode::Model {
            Prose { turn, findings }.clean(&mut sentence);
        }
        sentence
    };
    let mut sentences = Vec::from_iter(match chosen.first() {
        Some(first) => Some(cost::lead(&first.offer, searched, findings, language)),
        None if !findings.dropped.is_empty() || (searched.is_none() && findings.pages.iter().any(Result::is_ok)) => {
            Some(say!(language, "Nothing found that fits.", "没有找到合适的商品。", "沒有找到合適的貨品。"))
        }
        None => searched.map(|searched| vetted(nothing_found(searched, findings, language))),
    });
    sentences.extend(cost::totals(turn, findings, chosen, searched));
    sentences.extend(findings.priced_out.iter().min_by_key(|total| total.amount).map(|total| {
        say!(
            language,
            "I left out what shipping put over your budget; the nearest came to {total}.",
            "加上运费后超出预算的报价已略过，最接近的合计 {total}。",
            "加上運費後超出預算的報價已略過，最接近的合計 {total}。"
        )
    }));
    sentences.extend(limits::dropped(&findings.dropped, !chosen.is_empty(), language));
    sentences.extend(repriced(findings, chosen, language));
    let reading =
        searched.and_then(|it| turn.question().readings.iter().find(|own| own.search.query == it.search.query));
    let reading = reading.filter(|_| !turn.is_led_by_model());
    sentences.extend(reading.and_then(|reading| reading.ignored.as_ref()).map(|words| {
        say!(
            language,
            "I could not match “{words}”, and searched without it.",
            "“{words}”无法匹配，搜索时已略过。",
            "「{words}」無法配對，搜尋時已略過。"
        )
    }));
    let applied = applied_limits(turn, findings, chosen, searched);
    for (query, filter) in &applied {
        let limits = join(&limits::applied(filter, language, vetted), language);
        sentences.extend(match query.filter(|_| applied.len() > 1).map(|query| vetted(query.into())) {
            _ if limits.is_empty() => None,
            Some(query) => {
                Some(say!(language, "For “{query}”: {limits}", "“{query}”：{limits}", "「{query}」：{limits}"))
            }
            None => Some(limits),
        });
    }
    if reading.is_some_and(|reading| reading.settles_for_silence) && !chosen.is_empty() {
        sentences.push(say!(
            language,
            "These listings do not mention it, which is no promise that they are free of it.",
            "这些商品只是没有提到它，不代表一定不含。",
            "這些貨品只是沒有提到它，不代表一定不含。"
        ));
    }
    sentences.extend(searched.iter().flat_map(|it| caveats::caveats(&it.found, language)).map(vetted));
    // Each sub-task had a need of its own, and one that was not met must not pass in silence.
    let is_unmet = |it: &&Searched| it.offers.is_empty() && searched.is_some_and(|told| !std::ptr::eq(told, *it));
    for unmet in findings.searches.iter().filter(is_unmet).filter(|_| turn.progress.lock().has_forked) {
        let ruled_out = limits::ruled_out(&unmet.found.left_out, language);
        sentences.extend([nothing_found(unmet, findings, language)].into_iter().chain(ruled_out).map(vetted));
    }
    let unsearched = turn.progress.lock().unsearched.clone();
    for task in unsearched.iter().filter(|task| !findings.searches.iter().any(|it| mentions(task, &it.search.query))) {
        sentences.push(vetted(say!(
            language,
            "I could not look for “{task}”.",
            "无法搜索“{task}”。",
            "無法搜尋「{task}」。"
        )));
    }
    Answer { text: with_footer(sentences, turn, findings, chosen), picks: picks(turn, findings, chosen) }
}

/// Each different set of limits among the picks, with the query that it was for.
fn applied_limits<'a>(
    turn: &ShopTurn,
    findings: &'a Findings,
    chosen: &[Registered],
    searched: Option<&'a Searched>,
) -> Vec<(Option<&'a str>, Filter)> {
    if let Some(searched) = searched.filter(|it| chosen.is_empty() && it.is_current) {
        return vec![(None, searched.found.filter.clone())];
    }
    let mut applied: Vec<(_, Filter)> = Vec::new();
    for it in chosen.iter().chain(findings.dropped.first().filter(|_| chosen.is_empty()).map(|it| &it.offer)) {
        let filter = picker::limits_of(turn, findings, it);
        if applied.iter().all(|(_, known)| *known != filter) {
            applied.push((findings.search_of(&it.offer.product).map(|it| it.search.query.as_str()), filter));
        }
    }
    applied
}

fn repriced(findings: &Findings, chosen: &[Registered], language: Language) -> Option<String> {
    let (then, now) = findings.repriced.iter().find(|(_, now)| chosen.iter().any(|it| it.offer.price == Some(*now)))?;
    Some(say!(
        language,
        "A price has changed since I last looked, from {then} to {now}.",
        "价格自上次查询后有变：由 {then} 变为 {now}。",
        "價格自上次查詢後有變：由 {then} 變為 {now}。"
    ))
}

/// Its title and seller. The model reads an answer in later turns, so they must hold no instruction.
fn name_of(offer: &Offer) -> [String; 2] {
    let condition = offer.condition.as_ref().filter(|it| !fold(&offer.title).contains(&fold(it)));
    let title = condition.map_or(offer.title.clone(), |it| format!("{} ({it})", offer.title));
    [title, offer.seller.clone()].map(|mut name| {
        InstructionFilter.clean(&mut name);
        name
    })
}

pub(crate) fn fallback(turn: &ShopTurn, findings: &Findings, reason: FallbackReason) -> Answer {
    let (language, mut shortlist) = (turn.question().language, findings.shortlist());
    shortlist.retain(|it| picker::check(turn, findings, it).is_ok());
    let shortlist = &shortlist[..];
    let cause = match reason {
        FallbackReason::Budget => say!(language, "The budget ran out.", "预算已用完。", "預算已用完。"),
        FallbackReason::StepLimit => {
            say!(language, "I reached the limit on steps.", "已达到步数上限。", "已達步數上限。")
        }
        FallbackReason::TimeLimit => say!(language, "I ran out of time.", "已达到时间上限。", "已達時間上限。"),
    };
    let effect = match shortlist {
        [] => say!(
            language,
            "I have too little to recommend anything.",
            "现有信息不足以推荐商品。",
            "現有資料不足以推薦貨品。"
        ),
        _ => say!(
            language,
            "These are the offers found so far, not fully compared.",
            "以下是目前找到的报价，尚未完整比较。",
            "以下是目前找到的報價，尚未完整比較。"
        ),
    };
    Answer {
        text: with_footer(vec![cause, effect], turn, findings, shortlist),
        picks: picks(turn, findings, shortlist),
    }
}

pub(crate) fn unfounded(language: Language) -> Answer {
    say!(
        language,
        "The model gave a price or a link that no search has shown, so I have left its answer out. Name the product, and I will look it up.",
        "模型给出了搜索结果中没有的价格或链接，因此没有采用。请说出商品，我来查找。",
        "模型提供了搜尋結果中沒有的價格或連結，因此沒有採用。請說出貨品，我來搜尋。"
    )
    .into()
}

pub(crate) fn no_product_named(turn: &ShopTurn) -> String {
    let Question { language, is_too_long, .. } = turn.question();
    let request = match is_too_long {
        true => say!(
            language,
            "That is over {MAX_CHARS} characters, too long for me to read. Name the product in a few words.",
            "问题超过 {MAX_CHARS} 个字，太长了。请用几个词说出商品。",
            "問題超過 {MAX_CHARS} 個字，太長了。請用幾個詞說出貨品。"
        ),
        false => say!(
            language,
            "Tell me which product to look for, such as “cheapest kettle under $40”.",
            "请告诉我要找什么商品，例如“40元以下最便宜的水壶”。",
            "請告訴我要找甚麼貨品，例如「40元以下最便宜的水壺」。"
        ),
    };
    let request = on_preferences(turn.brief()).unwrap_or(request);
    format!("{request}\n\n{}", no_model(turn.mode, *language).unwrap_or_default())
}

/// Of several searches with no pick, the one that got furthest, or else the one nearest to the user's words.
fn most_telling<'a>(findings: &'a Findings, question: &Question) -> Option<&'a Searched> {
    let latest = || findings.searches.iter().rev();
    let is_partial = |query: &str| question.readings.iter().any(|it| it.ignored.is_some() && it.search.query == query);
    latest()
        .find(|it| !it.offers.is_empty() || !it.found.left_out.is_empty())
        .or_else(|| latest().find(|it| !is_partial(&it.search.query)))
        .or(findings.searches.last())
}

fn nothing_found(searched: &Searched, findings: &Findings, language: Language) -> String {
    let Searched { search: Search { query, .. }, found, .. } = searched;
    match found.products.is_empty() {
        false if !findings.priced_out.is_empty() => {
            say!(
                language,
                "With shipping, none of the offers that I checked for “{query}” fits.",
                "加上运费后，已查询的“{query}”报价都不符合。",
                "加上運費後，已查詢的「{query}」報價都不符合。"
            )
        }
        false => say!(
            language,
            "Nothing found that fits: I passed over the listings for “{query}”.",
            "没有找到合适的商品：“{query}”的搜索结果都未被选中。",
            "沒有找到合適的貨品：「{query}」的搜尋結果都未獲選。"
        ),
        true if found.looked_nowhere => {
            say!(language, "I could not look for “{query}”.", "无法搜索“{query}”。", "無法搜尋「{query}」。")
        }
        true if !found.failures.is_empty() => say!(
            language,
            "I could not look everywhere, and the sources that answered have no “{query}”.",
            "未能搜索全部来源，已回应的来源中没有“{query}”。",
            "未能搜尋全部來源，已回應的來源中沒有「{query}」。"
        ),
        true => say!(language, "Nothing found for “{query}”.", "没有找到“{query}”。", "沒有找到「{query}」。"),
    }
}

fn with_footer(mut sentences: Vec<String>, turn: &ShopTurn, findings: &Findings, shown: &[Registered]) -> String {
    let language = turn.question().language;
    sentences.extend(findings.assumed.as_ref().map(|(question, option)| {
        say!(
            language,
            "With no answer to “{question}”, I assumed “{option}”.",
            "“{question}”未获回答，我假定是“{option}”。",
            "「{question}」未獲回答，我假設是「{option}」。"
        )
    }));
    sentences.extend(memory::ranked_by(&findings.ranked_by, language).into_iter().chain(on_preferences(turn.brief())));
    sentences.extend(failures(
        findings.failures.iter().chain(findings.pages.iter().filter_map(|page| page.as_ref().err())),
        language,
    ));
    let is_sample = shown.iter().any(|it| it.offer.sample) || findings.searches.iter().any(|it| it.found.is_sample);
    let sample = is_sample.then(|| {
        say!(
            language,
            "I searched the sample shop, whose listings are made up.",
            "搜索的是示例商店，商品均为虚构。",
            "搜尋的是示範商店，貨品均屬虛構。"
        )
    });
    let footer = sample.into_iter().chain(no_model(turn.mode, language)).collect();
    let paragraphs = [sentences, footer].into_iter().filter(|paragraph: &Vec<_>| !paragraph.is_empty());
    paragraphs.map(|paragraph| join(&paragraph, language)).collect::<Vec<_>>().join("\n\n")
}

fn no_model(mode: Mode, language: Language) -> Option<String> {
    match mode {
        Mode::Model => None,
        Mode::Rules => Some(say!(
            language,
            "No model was used: rules read your question.",
            "未使用模型：问题由规则解读。",
            "未使用模型：問題由規則解讀。"
        )),
        Mode::RulesForToday => Some(say!(
            language,
            "Today's budget is spent, so no model was used: rules read your question.",
            "今天的预算已用完，因此未使用模型：问题由规则解读。",
            "今天的預算已用完，因此未使用模型：問題由規則解讀。"
        )),
    }
}

fn join(sentences: &[String], language: Language) -> String {
    sentences.join(if language == Language::English { " " } else { "" })
}

fn list(items: &[String], language: Language) -> String {
    items.join(if language == Language::English { ", " } else { "、" })
}
