//! Reads "not Tessolo or Orrimel", "without leather", "不要雀巢的" and "除咗維他".

use std::ops::Range;
use std::sync::LazyLock;

use errand_market::text::is_han;
use errand_market::text::pattern;
use errand_market::{Name, NameKind};
use regex::Regex;

use super::filler;
use super::sheet::{STRUCK, Sheet};

/// A `denial` may also be the product's own word: "no sugar", "non-stick".
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:but |and )?(?:(?<denial>no|non|without)|not|nothing|none|never|neither|except(?:ing)?(?: for)?|exclud(?:e|ing)
          |other than|apart from|anything but|any brand but|besides|avoid(?:ing)?|skip|hate|dislike
          |(?:don'?t|do not) (?:want|like|need|show)|(?:that |which )?(?:isn'?t|aren'?t))\b[ -]+
          |(?<chinese_denial>不含|不带|不加)
          |(?:但系?|但是|不过|也|都|亦)?(?:[不唔](?:想|要|好)?去|[不唔]想?(?:要|买)|别买|别给我(?:推荐?)?|除了|除咗|排除|不包括|唔包括?|不喜欢|唔[钟锺中]意|不考虑|唔考虑|不是|唔系|唔好)",
    )
});
static MARKER_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"([^,.;!?。\n ]+) ?(?:除外|以外|之外|excluded\b)"));
/// Looser ways to refuse. They count only beside a brand that the catalogue knows.
static SPURNED_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:not|no|never|(?:do|does|did|is|was|ca|wo|would)n'?t|nothing|none|skip|avoid|except|(?:anything|any brand) but|other than|minus|omit|drop|ditch|ignore|forget|barring|(?:leave|rule|filter|cut|take|leaving) out|aside from
            |(?:sick|tired|bored|steer clear|stay clear) of|(?:stay|keep) away from|allergic to|instead of|rather than|alternatives? to|boycott(?:ing)?|avoiding)
            (?: (?:a|an|any|anything|really|much|very|too|so|big|huge|fan|keen|fond|into|of|on|for|about|from|by|made|the|brand|be|been|it|is|like|want|wanna|stand|buy
              |touch|do|get|give|show|suggest|recommend|include|including|counting|more|me|us|to|care|have|interested|in))*
          |(?:[不唔别咪勿]|无需|冇兴趣)(?:太|是?很|大|系?好?|怎么|再|想|用|会|能|可以|准|使|要|给|畀|俾|我|喜欢|[钟锺中]意|爱|买|选|拣|推荐|介绍|考虑|看|睇|包括|算|计|吃|食|喝|饮|是)+
          |非|排除掉?|去掉|剔除|除去|除开|撇除|避开|跳过|讨厌|拒绝|飞起)[ :]*$",
    )
});
static SPURNED_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\)? ?(?:(?:is |are )?(?:out\b(?: of it|[,.;!?]|$| please)|(?:aside|off the (?:table|list)|a no(?:[ -]go)?|doesn'?t count|won'?t do)\b)
          |(?:的|嘅|[这那呢𠮶][个只]?)?(?:牌子?|品牌)?(?:的|嘅)?我?[就都先也]?(?:算了|算啦|免[了问喇啦]|排除掉?|去掉|剔除|pass|跳过
            |[不唔别](?:想?要|用|使|好|行|得|考虑|看|睇|喜欢|[钟锺中]意|买|算|计|推荐)[了啦喇]?(?:[,.;!?。 ]|$)))",
    )
});
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,;!?。\n)]|\.(?: |$)|的|嘅|以外|之外|\b(?:but|for|with|that|which)\b"));
static AND: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:or|and|nor)\b|[/、,]|或者?|同埋?|以?及|和|跟|与"));

#[derive(Default)]
pub(super) struct Exclusions {
    pub words: Vec<String>,
    /// Those of the words that are known brands or sellers.
    pub names: Vec<String>,
    /// Markers with their words, where a listing might say the very same.
    pub denials: Vec<Range<usize>>,
}

pub(super) fn read(sheet: &mut Sheet, names: &[Name]) -> Exclusions {
    let name_at = |start: usize| names.iter().find(|name| name.kind != NameKind::Title && name.span.start == start);
    let mut exclusions = Exclusions::default();
    let spurned = take_spurned(sheet, names);
    (exclusions.words, exclusions.names) = (spurned.clone(), spurned);
    while let Some((marker, clause, is_denial)) = next_clause(sheet, &|start| name_at(start).is_some()) {
        sheet.strike(marker.clone());
        // Filler is judged on a copy, so that only this clause is changed.
        let mut bare = listed_in(sheet, clause.clone());
        filler::strike(&mut bare);
        let mut items = bare.remains(clause.clone());

        // In "non-stick pan" the clause has run on into the product, and only its first word or name is unwanted.
        let mut end = clause.end;
        let mut has_product = bare.remains(0..bare.text.len()).len() > items.len();
        // In "除了得宝还有什么湿厕纸", nothing joins the last item to the name before it.
        if let [.., refused, last] = &items[..]
            && !has_product
            && name_at(refused.start).is_some()
            && !AND.is_match(&sheet.text[refused.end..last.start])
        {
            (end, has_product) = (refused.end, true);
            items.pop();
        }
        if let Some(last) = items.last_mut().filter(|_| !has_product) {
            last.end =
                name_at(last.start).map_or_else(|| first_word_end(&bare, last), |name| name.span.end.min(last.end));
            end = last.end;
        }
        // A brand among words that are not known is still the thing refused.
        for item in &mut items {
            let is_within = |name: &&Name| item.start <= name.span.start && name.span.end <= item.end;
            // One plain word, such as "select", may be a brand by chance.
            let is_meant = |name: &&Name| {
                name.pieces > 1
                    || sheet.text[item.clone()].contains(is_han)
                        != sheet.folded_text(name.span.clone()).contains(is_han)
                    || sheet.original(name.span.clone()).starts_with(char::is_uppercase)
            };
            let brand = names.iter().find(is_within).filter(|name| name.kind == NameKind::Brand).filter(is_meant);
            *item = brand.map_or(item.clone(), |brand| brand.span.clone());
        }
        if is_denial && items.first().is_some_and(|first| name_at(first.start).is_none()) {
            exclusions.denials.push(marker.start..end);
        }
        let names = items.iter().filter(|item| name_at(item.start).is_some());
        exclusions.names.extend(names.map(|item| sheet.original(item.clone()).to_owned()));
        exclusions.words.extend(items.into_iter().map(|item| sheet.original(item).to_owned()));
        sheet.remove(clause.start..end);
    }
    exclusions
}

/// A copy without the words that join the items of a list in `clause`.
pub(super) fn listed_in<'a>(sheet: &Sheet<'a>, clause: Range<usize>) -> Sheet<'a> {
    let mut bare = sheet.clone();
    let joints = AND.find_iter(&sheet.text[clause.clone()]);
    joints.for_each(|joint| bare.remove(clause.start + joint.start()..clause.start + joint.end()));
    bare
}

/// One brand by itself. A list of them is left to the markers.
fn take_spurned(sheet: &mut Sheet, names: &[Name]) -> Vec<String> {
    static LIST_GOES_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:(?:or|and|nor)\b|[/、或同及和跟与])"));
    static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:(?:another|different) brand|(?:sick|tired|bored) of (?:it|them)|did(?:n'?t| not) like (?:it|them)|(?:some|any)(?:one|body) else)\b|别家|不太?满意|[腻厌]了|到厌|(?:[换转]过?[个只]?|第二?[个只啲])(?:牌子|品牌)",
        )
    });
    // Whoever names one brand, and is tired of it or asks for another, does not want it.
    let brands = || names.iter().filter(|name| name.kind == NameKind::Brand && name.span.len() > "牌".len());
    let is_one_brand = brands()
        .next()
        .is_some_and(|first| brands().all(|it| first.span.start <= it.span.start && it.span.end <= first.span.end));
    let wants_another = is_one_brand && (SWITCH.is_match(&sheet.cues) | sheet.strike_all(&SWITCH));
    let mut spurned = Vec::new();
    for name in names.iter().filter(|name| name.kind == NameKind::Brand) {
        let Range { start, end } = name.span;
        let is_part = |other: &Name| other.span != name.span && other.span.start <= start && end <= other.span.end;
        if names.iter().any(is_part) || sheet.remains(start..end).is_empty() {
            continue;
        }
        let (before, after) = (&sheet.text[..start], &sheet.text[end..]);
        let next_word = sheet.text.len() - after.trim_start_matches([' ', ',']).len();
        let is_in_list = LIST_GOES_ON.is_match(after)
            || (after.starts_with(',')
                && names.iter().any(|it| it.kind == NameKind::Brand && it.span.start == next_word));
        let cues = match (SPURNED_BEFORE.find(before).filter(|_| !is_in_list), SPURNED_AFTER.find(after)) {
            (Some(cue), _) => cue.range(),
            (None, Some(cue)) => end..end + cue.len(),
            (None, None) if wants_another => end..end,
            (None, None) => continue,
        };
        sheet.strike(cues);
        sheet.remove(start..end);
        spurned.push(sheet.original(start..end).to_owned());
    }
    spurned
}

/// The next marker, the words that it governs, and whether it is a denial.
fn next_clause(sheet: &Sheet, is_name_at: &dyn Fn(usize) -> bool) -> Option<(Range<usize>, Range<usize>, bool)> {
    let text = &sheet.text;
    let Some(found) = MARKER.captures(text) else {
        let found = MARKER_AFTER.captures(text)?;
        let clause = found.get(1)?.range();
        return Some((clause.end..found.get_match().end(), clause, false));
    };
    let marker = found.get_match().range();
    let next_marker = MARKER.find_at(text, marker.end).map_or(text.len(), |next| next.start());
    let stops =
        CLAUSE_END.find_iter(&text[marker.end..next_marker]).map(|stop| (marker.end + stop.start(), stop.as_str()));
    // A comma between names only continues the list.
    let continues = |at: usize| is_name_at(text.len() - text[at + 1..].trim_start_matches([' ', STRUCK]).len());
    let mut stops = stops.filter(|(at, stop)| !(*stop == "," && is_name_at(marker.end) && continues(*at)));
    let end = stops.next().map_or(next_marker, |(at, _)| at);
    let is_denial = found.name("denial").or(found.name("chinese_denial")).is_some();
    Some((marker.clone(), marker.end..end, is_denial))
}

/// Most Chinese words have two characters, and the product needs two more.
fn first_word_end(sheet: &Sheet, item: &Range<usize>) -> usize {
    let text = &sheet.text[item.clone()];
    let word = text.split(' ').next().unwrap_or(text);
    let run: Vec<_> = word.char_indices().take_while(|(_, c)| is_han(*c)).map(|(at, _)| at).collect();
    item.start + if word.len() == text.len() && run.len() > 2 { run[(run.len() - 2).min(2)] } else { word.len() }
}
