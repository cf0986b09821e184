//! What an answer says of preferences. None is stored, forgotten or used to rank without a word.

use errand_market::Language;

use super::{join, list, say};
use crate::brief::Brief;
use crate::preferences::{Change, PreferenceKind, Stated};

/// What the question did to the preferences, or asked of them, if anything.
pub(crate) fn on_preferences(Brief { question, preferences, .. }: &Brief) -> Option<String> {
    let language = question.language;
    let is_forgetting = question.changes.iter().any(|change| matches!(change, Change::Forget(..)));
    let is_new = |it: &Stated| {
        let is_it =
            |new: &Stated| new.kind == it.kind && new.value.eq_ignore_ascii_case(&it.value) && new.about == it.about;
        question.changes.iter().any(|change| matches!(change, Change::State(new) if is_it(new)))
    };
    let all = || preferences.iter().map(|it| &it.stated);
    let learnt = described(all().filter(|it| is_new(it)), language);
    let learnt = learnt.map(|it| say!(language, "I will remember: {it}.", "已记住：{it}。", "已記住：{it}。"));
    let forgotten = is_forgetting.then(|| say!(language, "That is forgotten.", "已忘记。", "已忘記。"));
    let listed = (question.wants_preferences || is_forgetting).then(|| match described(all(), language) {
        Some(all) => say!(language, "Your preferences: {all}.", "你的偏好：{all}。", "你的偏好：{all}。"),
        None => say!(language, "I have no preferences of yours.", "没有保存任何偏好。", "沒有儲存任何偏好。"),
    });
    let sentences: Vec<_> = [forgotten, learnt, listed].into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| join(&sentences, language))
}

pub(super) fn ranked_by(preferences: &[Stated], language: Language) -> Option<String> {
    let used = described(preferences.iter(), language)?;
    Some(say!(
        language,
        "Ranked by what you said before: {used}.",
        "按你之前说的排序：{used}。",
        "按你之前說的排序：{used}。"
    ))
}

fn described<'a>(preferences: impl Iterator<Item = &'a Stated>, language: Language) -> Option<String> {
    let describe = |Stated { kind, value, about }: &Stated| {
        let text = match (kind, about) {
            (PreferenceKind::Country, _) => say!(language, "deliver to {value}", "寄往 {value}", "寄往 {value}"),
            (PreferenceKind::Currency, _) => say!(language, "totals in {value}", "以 {value} 计价", "以 {value} 計價"),
            (PreferenceKind::Size, _) => say!(language, "size {value}", "尺码 {value}", "尺碼 {value}"),
            (PreferenceKind::Dislike, None) => say!(language, "never {value}", "不要{value}", "不要{value}"),
            (PreferenceKind::Dislike, _) => say!(language, "rather not {value}", "尽量不要{value}", "盡量不要{value}"),
        };
        about
            .as_ref()
            .map_or(text.clone(), |about| say!(language, "{text} ({about})", "{text}（{about}）", "{text}（{about}）"))
    };
    let all: Vec<_> = preferences.map(describe).collect();
    (!all.is_empty()).then(|| list(&all, language))
}
