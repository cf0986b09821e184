//! Reads what leans on the last answer: "cheaper", "not that brand", "the second one", "make it 20".

use std::ops::Range;
use std::sync::LazyLock;

use errand_guard::{Find, InstructionFilter};
use errand_market::text::{fold, pattern};
use errand_market::{Budget, Condition, Filter, Offer, Pricing, Unit, amounts, mentions};
use regex::{Captures, Regex};
use rust_decimal::Decimal;

use super::budget::is_measure;
use super::filler;
use super::sheet::Sheet;
use crate::memo::Earlier;

/// In Cantonese, 第二個牌子 is "another brand".
static OTHER_BRAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:not|no|never|skip|avoid|exclude|without|except|but|besides|drop|hate|dislike|than|out|don'?t|do not)
            (?: [a-z']+){0,4}? (?:that|this|the (?:first|top)(?: one'?s?)?) (?:brand|make|maker|company|manufacturer)
          |the brand (?:that )?you [a-z]+ (?:first|at the top)
          |(?:another|different|other|change(?: the)?|switch(?: the)?) (?:brand|make|maker|company|manufacturer)s?)\b
          |(?:[不唔别][^,.;!?。 ]{0,4}?|除[了咗]|排除|去掉)[这那呢𠮶该][个只款种]?(?:牌子?|品牌| ?brand)
          |[这那呢𠮶该][个只款种]?(?:牌子?|品牌| ?brand)[^,.;!?。 ]{0,3}?(?:[不唔](?:想?要|喜欢|[钟锺中]意|好|行|得|考虑)|除外|以外|算了)
          |(?:[换转]过?一?[个只款种]?|别的|其[他它]的?|另外?一?[个只款种]?|第二?[个只啲]|不同的?)(?:牌子?|品牌| ?brand)",
    )
});
/// In a follow-up that finds fault, any mention of a brand means the one that was shown.
static A_BRAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:brand|label|maker|manufacturer|company|(?:but|not|except) them|else make)s?\b|牌子|品牌|厂家|[这那呢𠮶][家间](?:的|嘅)",
    )
});
static SAME_BRAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bsame (?:brand|make)|同一?[个只]?(?:牌子|品牌)"));
static THAT_ONE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:that|this) one\b|[这那呢𠮶][个只款种]"));
static DISPLEASED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:do|does|did|is|was|ca|wo|would)n'?t|not|no|never|else|other|another|different|bad|awful|terrible|hate|sick|tired|off|pass|skip|avoid|out|exclude|but|except|nobody|drop|without|switch|change|bored)\b|[不唔别另换转]|排除|去掉|剔除|以外|其[他它]|麻麻|一般|难|差|腻|算了",
    )
});
static CHEAPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:cheaper|less (?:expensive|costly|pric(?:e)?y|money)|lower[ -](?:price[ds]?|cost)|more affordable|(?:costs?|for|pay|spend) less
          |(?:too|bit|little|rather|quite) (?:expensive|much|dear|steep|pric(?:e)?y|high)|go (?:any )?lower
          |(?:not|(?:do|does|did|is|was|ca|wo|would)n'?t) (?:cost |be )?(?:as|so) (?:much|expensive|pric(?:e)?y|dear)|(?:below|under|less than|beat(?: the price of)?) that|easier on the wallet
          |more than i(?:'d| was)? [a-z]+(?: to (?:pay|spend))?)\b
          |(?:更|再|还|仲|比较)(?:加|要)?(?:便宜|平|低价?|实惠|划算|抵)|(?:便宜|平|低|实惠)(?:一?[点些啲]|少少|d\b)|(?:太|好|有点儿?|有啲)小?贵|价[格钱](?:太|好|有点儿?|有啲)高|较相宜|贵[了咗]|(?:没|冇|唔好|不要|别)(?:那么|这么|咁)贵|[不唔]想?[花使用](?:那么|这么|咁)多钱?|肉赤|肉痛|舍不得|偏[高贵]|花钱?少|少花|心疼|价[格钱]?更?低|(?:相宜|悭|省|抵|划算)(?:一?[点些啲])|平过|比[^,.;!?。 ]{1,8}(?:便宜|低)",
    )
});
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(first|1st)|(second|2nd|runner[ -]up|(?:right )?after the first)|(third|3rd)|(fourth|4th)|(fifth|5th))
            (?: (?:one|option|item|pick|choice|result|product|offer|listing|suggestion|on|in|from|you|looks|sounds|is|will|please|thanks)\b|(?: please)?[.,!?]|(?: please)?$)
          |第(?:(1|一)|(2|二)|(3|三)|(4|四)|(5|五))(?:[个款件项只种样条位的嘅𠮶那]|\b)",
    )
});
/// These may as well be part of a name: "number 2 pencils", "5号电池".
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:number|no\.|option|item) ?|[\#选拣])(?:(1|一|one)|(2|二|two)|(3|三|three)|(4|四|four)|(5|五|five))(?:号|\b)
          |(?:(1|一)|(2|二)|(3|三)|(4|四)|(5|五))号|^(?:(1)|(2)|(3)|(4)|(5))$",
    )
});
static LAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bthe last(?: one\b|[.!?]?$)|最[后尾](?:一|那|𠮶)[个款只]"));
static REJECTED_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:not|(?:do|does|did|is|was|ca|wo|would)n'?t (?:like|want)|except|anything but|skip|hate|pass on|other than)(?: the)? |(?:[不唔]想?要|[不唔](?:喜欢|[钟锺中]意)|除[了咗]|排除|去掉))$",
    )
});
static REJECTED_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?: ?is(?:n'?t| no| not)\b|就?(?:[不唔](?:要|行|得|好|喜欢|合适|啱)|算了))"));
static BARE_SIZE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9.]+ ?(?:k?g|m?l|[gt]b|克|公斤|毫?升)[.?!]?$"));
static ANY_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:any price|no (?:price )?(?:budget|limit)(?: then| now)?(?:$|[,.!?])|(?:forget|drop|remove|ignore|never mind)(?: about)? (?:the|my) (?:budget|price|limit))\b
          |[不唔]限(?:价[格钱]|预算)|(?:价[格钱]|预算)(?:[不唔]限|无所谓|冇所谓)|(?:不管|唔理|取消)预算",
    )
});
static ANY_BRAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bany (?:brand|shop|seller)(?: is (?:fine|ok(?:ay)?)| will do| then|[.!?]|$)|[不唔]限(?:品牌|牌子)|(?:什么|咩|乜)(?:品牌|牌子)都(?:行|可以|得)",
    )
});
/// Beside a new budget, these say that it is for the same product.
static LEANS_BACK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:that|those|them|now|actually|instead|sorry|then|wait|again|second thoughts?|change[ds]?)\b|其实|原来|还是|算了|不如|改|再|[降减收][到返]|[想谂]{2}|就[不唔]|只剩|得返|吧|呢\b",
    )
});
static REFINES: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:in|with|only|make it) |^[只净]系?要| ones?[.!?]?$"));
static ONLY: LazyLock<Regex> = LazyLock::new(|| pattern("^only "));
/// Words that say that a lone number is the new budget.
static OF_BUDGET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:budget|limit|cap|spend|afford|make|under|max)\b|预算|上限|[改降减调]"));
/// If a question has nothing but these left, it names no product.
static CHATTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:actually|instead|else|other|others|another|alternatives?|rather|prefer|same|similar|again|still|even|more|less|bit|little
          |slightly|lot|hmm+|oh|ah|well|wait|yes|yeah|no|nope|fine|sure|right|then|though|only|let'?s?|make|keep|try|change[ds]?|lower(?:ed)?|raise|drop(?:ped)?
          |cut|bring|reduce|set|stay|stick|down|up|afford|limit|cap|max(?:imum)?|budget|take|go|choose|pick|select|add|sounds?|looks?|seems?|interested
          |details?|info(?:rmation)?|ones?|options?|things?|items?|products?|versions?|stuff|them|elsewhere|mentioned|listed|showed|said|say|thoughts?
          |second|fan|of|to|for|with|on|in|at|from|about|and|or|so|as|i|a|do|can|too|way)\b
          |其实|算了?|还是|不如|改[成为做到]?|[降减调][低整]?[到至成为]?|[换转]成?|预算|上限|控制|其[他它]|别的?|另外|同类|类似|选择|选项|考虑|看看?|睇|详细|详情|资料|信息|具体
          |介绍|说说?|讲[下吓]?|刚才|头先|上面|列表|产品|商品|东西|一[点些啲下]|少少|可能|觉得|感觉|兴趣|这|那|呢|𠮶|[我你就要想选拣揀买给畀俾只得能把将再还仲有冇没个款件点啲嘢好行吧啦了咗吗呀啊嗯哦是系对比过它佢请先都在到]",
    )
});

#[derive(Default)]
pub(super) struct Cues {
    pub cheaper: bool,
    other_brand: bool,
    any_price: bool,
    any_brand: bool,
    refines: bool,
    leans_back: bool,
    /// Which pick is meant, from 0.
    ordinal: Option<usize>,
    /// That pick is the one that is not wanted.
    rejects: bool,
}

impl Cues {
    pub fn strike(sheet: &mut Sheet, picks: usize) -> Self {
        let refines = REFINES.is_match(&sheet.text) || BARE_SIZE.is_match(&sheet.text);
        sheet.strike_all(&ONLY);
        let leans_back = LEANS_BACK.is_match(&sheet.text);
        let finds_fault = DISPLEASED.is_match(&sheet.text) && !SAME_BRAND.is_match(&sheet.text);
        let [other_brand, any_price, any_brand] =
            [&OTHER_BRAND, &ANY_PRICE, &ANY_BRAND].map(|cue| sheet.strike_all(cue));
        let (ordinal, rejects) = strike_ordinal(sheet, picks).map_or((None, false), |(at, is_so)| (Some(at), is_so));
        let other_brand =
            other_brand || (finds_fault && (sheet.strike_all(&A_BRAND) || (any_brand && sheet.strike_all(&THAT_ONE))));
        Self { cheaper: false, other_brand, any_price, any_brand, refines, leans_back, ordinal, rejects }
    }

    /// After the budget is read, since "cheaper than 20" is one.
    pub fn strike_cheaper(&mut self, sheet: &mut Sheet, budget: &Budget) {
        self.leans_back &= budget.is_set();
        self.cheaper = sheet.strike_all(&CHEAPER);
    }

    /// Whether the question points at the last answer, whatever other words it has.
    pub fn points_back(&self) -> bool {
        self.objects() || self.any_price || self.refines || self.leans_back
    }

    /// In "I hate Alder, any other brand?", the brand to avoid is the one that is named.
    pub fn defer_to(&mut self, named: &[String]) {
        self.other_brand &= named.is_empty();
    }

    /// With no product named, "one that saves money" compares with the last answer, and "the cheapest" does not.
    pub fn take_cheap_as_cheaper(&mut self, cue_words: &str) {
        static SUPERLATIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"est\b|least|minimum|[最至越]"));
        self.cheaper |= !SUPERLATIVE.is_match(cue_words);
    }

    /// "The first" is mostly what another is compared with, so it is a choice only when nothing else is said.
    pub fn doubt_the_first(&mut self) {
        self.ordinal = self.ordinal.filter(|at| *at > 0 || self.rejects);
    }

    /// Whether it finds fault with the last answer.
    pub fn objects(&self) -> bool {
        self.cheaper || self.other_brand || self.rejects
    }

    pub fn lifts_exclusions(&self) -> bool {
        self.any_brand
    }

    /// Whether it asks for one of the picks, rather than for something unlike it.
    pub fn chosen(&self) -> Option<usize> {
        self.ordinal.filter(|_| !self.objects())
    }

    /// The limits for any product: those `stated` now, and the earlier ones that are not about one product.
    pub fn for_any_product(&self, stated: &Filter, earlier: &Earlier, product: &str) -> Filter {
        let before = &earlier.wish.filter;
        // To ask for what was left out takes that back.
        let asked = format!("{product} {}", stated.sellers.join(" "));
        let kept = before.exclude.iter().filter(|_| !self.any_brand).chain(&earlier.dislikes);
        let kept = kept.filter(|word| !mentions(&asked, word)).cloned();
        let refused = self.meant(earlier).and_then(|offer| match self.other_brand {
            true => brand_of(offer),
            false => Some(offer.title.clone()).filter(|title| self.rejects && !InstructionFilter.finds_any(title)),
        });
        let mut exclude = Vec::<String>::new();
        for word in kept.chain(stated.exclude.iter().cloned()).chain(refused) {
            if exclude.iter().all(|known| fold(known) != fold(&word)) {
                exclude.push(word);
            }
        }
        let condition = stated.condition.or(before.condition.filter(|it| *it == Condition::New));
        Filter { exclude, condition, in_stock: stated.in_stock || before.in_stock, ..stated.clone() }
    }

    /// For the same product, the earlier budget and sellers hold too.
    pub fn for_same_product(&self, mut filter: Filter, earlier: &Earlier, pricing: &Pricing) -> Filter {
        let before = &earlier.wish.filter;
        if filter.sellers.is_empty() && !self.any_brand {
            filter.sellers = before.sellers.iter().filter(|it| !filter.exclude.contains(it)).cloned().collect();
        }
        filter.unit_cap = filter.unit_cap.or(before.unit_cap.filter(|_| !self.any_price));
        let is_to_beat = self.cheaper && filter.budget.max.is_none();
        let now = self.budget_to_beat(earlier, pricing).filter(|_| is_to_beat).unwrap_or(filter.budget);
        let is_same_money = before.budget.unit == now.unit || now.unit.fits(before.budget.unit.currency());
        filter.budget = if self.any_price || !before.budget.is_set() || !is_same_money {
            now
        } else {
            // An earlier bound gives way to a new one that contradicts it.
            let min = before.budget.min.filter(|min| now.max.is_none_or(|max| *min < max));
            let max = before.budget.max.filter(|max| now.min.is_none_or(|min| min < *max));
            Budget { min: now.min.or(min), max: now.max.or(max), unit: before.budget.unit }
        };
        filter
    }

    /// Just under the total of the pick that is meant.
    pub fn budget_to_beat(&self, earlier: &Earlier, pricing: &Pricing) -> Option<Budget> {
        let total = pricing.cost(self.meant(earlier)?).total?;
        let max = total.amount - Decimal::new(1, total.amount.scale().max(2));
        Some(Budget { min: None, max: Some(max), unit: total.currency.map_or(Unit::Local, Unit::Exactly) })
    }

    fn meant<'a>(&self, earlier: &'a Earlier) -> Option<&'a Offer> {
        let named = self.ordinal.map(|at| earlier.shown.get(at));
        named.unwrap_or(earlier.chosen.as_ref().or(earlier.shown.first())).map(|it| &it.offer)
    }
}

/// The last pick that is named, as in "not the first, the second", and whether it is turned down.
fn strike_ordinal(sheet: &mut Sheet, picks: usize) -> Option<(usize, bool)> {
    let place =
        |found: Captures| Some((found.iter().skip(1).position(|it| it.is_some())? % 5, found.get_match().range()));
    let is_all_it_says = |(_, span): &(usize, Range<usize>)| {
        let mut rest = sheet.clone();
        rest.remove(span.clone());
        filler::strike(&mut rest);
        rest.strike_all(&CHATTER);
        rest.words().is_empty()
    };
    let mut named: Vec<_> = ORDINAL.captures_iter(&sheet.text).filter_map(place).collect();
    named.extend(NUMBERED.captures(&sheet.text).and_then(place).filter(is_all_it_says));
    named.extend(LAST.find(&sheet.text).map(|last| (picks.saturating_sub(1), last.range())));
    let (ordinal, Range { start, end }) = named.last()?.clone();
    let before = REJECTED_BEFORE.find(&sheet.text[..start]).map_or(0, |cue| cue.len());
    let after = REJECTED_AFTER.find(&sheet.text[end..]).map_or(0, |cue| cue.len());
    named.into_iter().for_each(|(_, span)| sheet.strike(span));
    sheet.strike(start - before..end + after);
    Some((ordinal, before + after > 0))
}

/// A title with no stated brand mostly starts with it. The answer quotes this, so it must not hold an instruction.
fn brand_of(offer: &Offer) -> Option<String> {
    let brand = offer.brand.as_deref().filter(|brand| !InstructionFilter.finds_any(brand));
    brand.or(offer.title.split_whitespace().next()).map(String::from)
}

/// Beside a cue, stray words are not a new product, though some listing may have them. One that ends the question is.
pub(super) fn may_name_a_product(sheet: &Sheet, categories: &[Range<usize>]) -> bool {
    let ends_it = |phrase: &Range<usize>| !sheet.original(phrase.end..sheet.text.len()).contains(char::is_alphanumeric);
    matches!(&sheet.remains(0..sheet.text.len())[..], [phrase] if phrase.len() > "牌".len() && ends_it(phrase))
        || categories.iter().any(|span| sheet.remains(span.clone()) == [span.clone()] && span.len() >= "tea".len())
}

/// Strikes what is left if it names no product, and takes a lone number in it as the budget.
pub(super) fn strike_chatter(sheet: &mut Sheet, budget: &mut Budget) {
    let (mut bare, mut read) = (sheet.clone(), *budget);
    if let [amount] = &amounts(&bare.text)[..]
        && !budget.is_set()
        && !is_measure(amount, &bare.text)
        && (amount.unit.is_some() || OF_BUDGET.is_match(&format!("{} {}", bare.text, bare.cues)))
    {
        read = Budget { min: None, max: Some(amount.value), unit: amount.unit.unwrap_or_default() };
        bare.remove(amount.span.clone());
    }
    bare.strike_all(&CHATTER);
    if bare.words().is_empty() {
        (*sheet, *budget) = (bare, read);
    }
}
