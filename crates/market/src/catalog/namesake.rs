//! Things that other goods are named after. A laptop backpack is no laptop, and table salt no table.

use std::sync::LazyLock;

use fnv::FnvHashSet;

use super::kind::{before_mark, first_phrase, head_of, is_trailer};
use crate::text::goods::{ACCESSORIES, FITS, without_extras};
use crate::text::{Class, Token, tokens};

const MOST_WORDS_OF_GOODS: usize = 3;

type Stems = LazyLock<FnvHashSet<String>>;

static NAMESAKES: Stems = Stems::new(|| {
    stems_of(
        "laptop computer phone tv camera car bike bicycle table desk bed sofa oven microwave fridge dishwasher iron fan \
        watch kettle knife 电脑 笔记本电脑 手机 电视 相机 车 汽车 单车 床 冰箱 微波炉 洗衣机",
    )
});
/// What is sold under a namesake's name, beside its accessories.
static NAMED_AFTER: Stems = Stems::new(|| {
    let goods = stems_of(
        "backpack rucksack pouch wallet jacket band charm ring grip lock light lamp lantern clock bell pump helmet rack \
        tray shelf liner mat cloth runner decoration sheet linen throw pillow topper glove mitt magnet sticker decal \
        thermometer bulb hose lead cord plug bracket unit cabinet chair organizer organiser antenna aerial box stick \
        speaker mouse keyboard monitor cooler tripod lens film glass card seat wash wax polish sponge brush spray cleaner \
        descaler detergent deodorizer freshener tablet capsule supplement powder liquid gel salt wrap popcorn rice chips \
        crisps dinner meal tea wine water sharpener block board hook toy \
        包 袋 架 座 贴 垫 罩 柜 桌 椅 线 盒 绳 卡 灯 剂 粉 液 槽 充电器 遥控器 散热器 电池 镜头 香水",
    );
    // A "touch control" oven and a camera bundle are the things themselves.
    goods
        .into_iter()
        .chain(ACCESSORIES.split_whitespace().filter(|it| !["control", "bundl"].contains(it)).map(Into::into))
        .collect()
});
/// What sellers put after a namesake to describe it. These go by spelling, since a stand is not "standing".
static QUALITIES: LazyLock<FnvHashSet<&str>> = LazyLock::new(|| {
    "freestanding free standing built fully semi slim slimline compact mini large full size portable electric gas \
    digital smart wifi wi fi bluetooth dual sim android hd uhd hdr led lcd oled qled freeview energy class rating \
    place setting settings frost combi combination inverter gold cream graphite charcoal yellow orange purple brown \
    beige chrome dark body only"
        .split(' ')
        .collect()
});
/// Stems of a namesake and of the rest of its full name. A bike computer is no bike.
const FULL_NAMES: [(&str, &str); 3] = [("laptop", "comput"), ("microwav", "oven"), ("fridg", "freezer")];

fn stems_of(words: &str) -> FnvHashSet<String> {
    tokens(words).into_iter().map(|token| token.term.into()).collect()
}

pub(super) fn is_namesake(word: &Token) -> bool {
    NAMESAKES.contains(word.term.as_str())
}

/// A namesake that a listing may be.
pub(super) struct Subject<'a> {
    pub name: &'a str,
    /// Nothing follows it but words that describe it.
    pub is_certain: bool,
}

/// A title's namesakes, less those that name other goods. `filed_as` is what the listing's categories call it.
pub(super) fn subjects_of<'a>(folded: &str, title: &'a [Token], filed_as: &[&str]) -> Vec<Subject<'a>> {
    let is_goods = |word: &str| NAMED_AFTER.contains(word) || filed_as.contains(&word);
    let mut subjects = Vec::new();
    for (at, word) in title.iter().enumerate() {
        for (name, rest_of_run) in namesakes_in(word) {
            let own = without_extras(folded, title);
            let phrase = first_phrase(folded, if at < own.len() { &own[at..] } else { &title[at..] });
            let after = &phrase[1..];
            let pairs = phrase.iter().zip(after).filter(|(previous, word)| !describes(folded, name, previous, word));
            let others: Vec<_> = pairs.map(|(_, word)| word).collect();
            let names_goods = |word: &Token| match word.class {
                Class::Han => word.term.char_indices().any(|(at, _)| is_goods(&word.term[at..])),
                _ => is_goods(&word.term) && others.contains(&word),
            };
            let names_others = match rest_of_run {
                "" => {
                    // Further on, a word is more likely one of its features: "… 20L quartz grill, wire rack".
                    let head = head_of(after).filter(|_| others.len() <= MOST_WORDS_OF_GOODS);
                    after.first().into_iter().chain(head).any(names_goods)
                }
                // 车厘子 is a cherry.
                _ if name.chars().count() == 1 => true,
                _ => names_goods(word) || starts_with_goods(rest_of_run, is_goods),
            };
            if !names_others && !FITS.is_match(&folded[..word.span.start]) {
                let is_certain = at < before_uses(folded, own) && word.class == Class::Word && others.is_empty();
                subjects.push(Subject { name, is_certain });
            }
        }
    }
    subjects
}

/// How many words come before what it may only be for, as in "Screen Wipes - Laptop" and "Backpack (Laptop)". A lone
/// word that names no goods is a brand: "Acme - Laptop".
fn before_uses(folded: &str, title: &[Token]) -> usize {
    match before_mark(folded, title) {
        [brand] if !NAMED_AFTER.contains(brand.term.as_str()) => 1 + before_mark(folded, &title[1..]).len(),
        phrase => phrase.len(),
    }
}

/// Each with what follows it in the same run of Chinese.
fn namesakes_in(word: &Token) -> Vec<(&str, &str)> {
    if word.class != Class::Han {
        return is_namesake(word).then_some((word.term.as_str(), "")).into_iter().collect();
    }
    static CHINESE: LazyLock<Vec<&str>> =
        LazyLock::new(|| NAMESAKES.iter().map(String::as_str).filter(|name| !name.is_ascii()).collect());
    let found = CHINESE.iter().filter_map(|name| Some((word.term.rfind(name)?, name.len())));
    found.map(|(at, bytes)| word.term[at..].split_at(bytes)).collect()
}

fn starts_with_goods(run: &str, is_goods: impl Fn(&str) -> bool) -> bool {
    run.char_indices().take(3).any(|(at, c)| is_goods(&run[..at + c.len_utf8()]))
}

fn describes(folded: &str, namesake: &str, previous: &Token, word: &Token) -> bool {
    let text = &folded[word.span.clone()];
    let is_adjective = text.len() > 5 && (text.ends_with("ed") || text.ends_with("less"));
    let is_figure = word.class == Class::Number || (text.len() <= 2 && !is_namesake(word));
    let is_quality = QUALITIES.contains(text) || FULL_NAMES.contains(&(namesake, &word.term));
    is_adjective || is_figure || is_quality || is_trailer(previous, word)
}
