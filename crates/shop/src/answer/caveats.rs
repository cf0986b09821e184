//! Why a search shows less than it might, or may be wrong.

use errand_market::{Breach, Found, Language, SourceFailure};
use errand_net::ErrorCode;

use super::{limits, list, say};

/// For the model.
pub(crate) fn search_notes(found: &Found, language: Language) -> Vec<String> {
    [caveats(found, language), failures(&found.failures, language)].concat()
}

pub(super) fn caveats(found: &Found, language: Language) -> Vec<String> {
    let (mut notes, is_empty) = (Vec::new(), found.products.is_empty());
    if !found.unknown_words.is_empty() {
        let words = list(&found.unknown_words, language);
        notes.push(say!(language, "No listing has: {words}.", "没有商品提到：{words}。", "沒有貨品提到：{words}。"));
    }
    if found.only_mentions && !is_empty {
        notes.push(say!(
            language,
            "These listings have your words, but may be another kind of thing.",
            "这些商品含有你的关键词，但可能是别的种类。",
            "這些貨品含有你的關鍵字，但可能是別的種類。"
        ));
    }
    if found.only_suggested && !is_empty {
        notes.push(say!(
            language,
            "No listing has all your words. These are the shops' own suggestions, and may be something else.",
            "没有商品含有全部关键词。以下是商家的推荐，可能是别的商品。",
            "沒有貨品含有全部關鍵字。以下是商戶的建議，可能是別的貨品。"
        ));
    }
    if is_empty {
        notes.extend(limits::ruled_out(&found.left_out, language));
    }
    let currencies = found.left_out.counts.iter().filter_map(|(breach, _)| match breach {
        Breach::OtherCurrency(currency) => Some(*currency),
        _ => None,
    });
    let currencies: Vec<_> = currencies.collect();
    if !currencies.is_empty() {
        let unknown = say!(language, "an unknown currency", "未知货币", "未知貨幣");
        let codes: Vec<_> = currencies.iter().map(|it| it.map_or(unknown.clone(), |it| it.to_string())).collect();
        let codes = list(&codes, language);
        notes.push(say!(
            language,
            "I left out offers priced in {codes}, since I cannot convert them to the budget's currency.",
            "以 {codes} 标价的报价无法换算成预算的货币，已略过。",
            "以 {codes} 標價的報價無法換算成預算的貨幣，已略過。"
        ));
    }
    if found.mixed_currencies {
        notes.push(say!(
            language,
            "Prices are in several currencies, and are compared only within each.",
            "报价涉及多种货币，只在同一货币内比较。",
            "報價涉及多種貨幣，只在同一貨幣內比較。"
        ));
    }
    notes
}

/// In our own words, since a source's could be anything.
pub(crate) fn failures<'a>(failures: impl IntoIterator<Item = &'a SourceFailure>, language: Language) -> Vec<String> {
    let sentence = |SourceFailure { source, error }: &SourceFailure| {
        let cause = match error.code {
            ErrorCode::Timeout => say!(language, "it took too long", "响应超时", "回應逾時"),
            ErrorCode::Transport => say!(language, "it could not be reached", "无法连接", "無法連線"),
            ErrorCode::RateLimit | ErrorCode::Quota => {
                say!(language, "its limit on requests was reached", "已达到请求上限", "已達請求上限")
            }
            ErrorCode::Auth => {
                say!(language, "access was refused, or a key is missing", "访问被拒绝或缺少密钥", "存取被拒或缺少金鑰")
            }
            ErrorCode::KeyringLocked | ErrorCode::KeyringUnavailable => {
                say!(language, "its key could not be read", "无法读取密钥", "無法讀取金鑰")
            }
            ErrorCode::CircuitOpen => say!(language, "it keeps failing", "连续出错", "連續出錯"),
            ErrorCode::AddressRefused => say!(language, "its address is not allowed", "地址不被允许", "地址不獲允許"),
            ErrorCode::BadReply | ErrorCode::InvalidInput => {
                say!(language, "its reply could not be used", "回应无法使用", "回應無法使用")
            }
            ErrorCode::BadRequest => say!(
                language,
                "it refused the request, or has no such page",
                "请求被拒绝或页面不存在",
                "請求被拒或頁面不存在"
            ),
            _ => say!(language, "it gave an error", "返回了错误", "傳回錯誤"),
        };
        say!(
            language,
            "I could not check {source}: {cause}.",
            "未能查询 {source}：{cause}。",
            "未能查詢 {source}：{cause}。"
        )
    };
    failures.into_iter().map(sentence).collect()
}
