//! A page as a visitor reads it: its visible text in order, and the part of the page that each word is in.

use std::ops::Range;
use std::sync::LazyLock;

use ego_tree::iter::Edge;
use regex::{Regex, RegexSet};
use scraper::node::Element;

use super::document::Page;
use crate::text::{fold, pattern, start_of, tidy, tokens};

const UNSEEN: [&str; 11] =
    ["head", "script", "style", "noscript", "template", "svg", "select", "textarea", "iframe", "dialog", "object"];
const INLINE: [&str; 19] = [
    "span", "a", "b", "strong", "i", "em", "small", "big", "sup", "sub", "font", "bdi", "ins", "del", "s", "strike",
    "u", "abbr", "meta",
];
static HIDING: LazyLock<Regex> = LazyLock::new(|| pattern(r"display: ?none|visibility: ?hidden"));

/// What an element's name, classes and id say of it.
#[derive(Clone, Copy)]
pub(super) enum Hint {
    Price,
    Current,
    Struck,
    Old,
    /// The price without the sale, if there is a sale.
    Regular,
    /// Some other amount: a saving, a charge, a member's price.
    Other,
    /// Other products, or the site's frame.
    Elsewhere,
    /// It may be that, or only the layout.
    Aside,
    BeforeTax,
    Product,
    Cents,
    Hidden,
    // These are not found by a pattern.
    Link,
    Button,
}

/// For words parted by single spaces, in the order of [`Hint`].
static HINTS: LazyLock<RegexSet> = LazyLock::new(|| {
    let sources = [
        r"price|preis|prix|precio|prezzo|preco|prijs|\bpris\b|cena|fiyat|\bcost\b|\bmoney\b",
        r"\b(?:current|final|now|special|sale|actual|new|our|offer|main|selling|ins|discounted|reduced)(?:price)?\b",
        r"\b(?:rrp|msrp|uvp|strike\w*|crossed|line through|linethrough|del|barre|struck)(?:price)?\b",
        r"\b(?:old|was|compare|before|previous)(?:price)?\b|priceold",
        r"\b(?:regular|list|original|retail|standard|base|market)(?: ?price)\b|\bprice (?:regular|list|original|retail|standard)\b",
        r"\b(?:sav(?:e|ings?)|shipping|delivery|install?ments?|financ\w+|monthly|member\w*|loyalty|club|points|unit ?price|price ?per|per unit|afterpay|klarna|affirm|coupon|warranty|tier|subtotal)\b",
        r"\b(?:related|recommend\w*|up ?sells?|cross ?sells?|similar|also|recent\w*|suggest\w*|bestsellers?|accessor\w+|together|mini ?cart|navbar|footer|comments?)\b",
        r"\b(?:carousel|slick|swiper|owl|basket|nav|menu|reviews|sidebar|modal|popup|tile)\b",
        r"\b(?:price (?:ex(?:cl\w*)? )?tax|ex(?:cl\w*)? (?:vat|tax)|netto?)\b",
        r"\b(?:buy ?box|pdp|product (?:info\w*|details?|main|summary|shop|single|view|essential|page)|summary)\b",
        r"\b(?:sup|cents?|fraction|decimals?|pence|penny)\b",
        r"^\S+ (?:.* )?\. (?:hidden|hide|d none|is hidden|ng hide) \.",
    ];
    RegexSet::new(sources.map(|source| format!("(?-u){}", source.replace(".*", "[ -~]*").replace(r"\S", "[!-~]"))))
        .expect("the patterns are fixed, and tested")
});

pub(super) struct Part {
    pub parent: Option<usize>,
    /// In [`Screen::text`].
    pub span: Range<usize>,
    /// The same for parts that a template repeats.
    pub look: u64,
    hints: u16,
}

impl Part {
    pub fn is(&self, hint: Hint) -> bool {
        self.hints >> hint as u16 & 1 == 1
    }
}

pub(super) struct Screen {
    /// Folded, with a line for each block.
    pub text: String,
    pub parts: Vec<Part>,
    /// Where each run of text starts, and its part.
    runs: Vec<(usize, usize)>,
    /// The product's heading: its part, and its words as written.
    pub heading: Option<(usize, String)>,
}

fn hints_of(element: &Element) -> u16 {
    let mut words = String::from(match element.name() {
        "s" | "strike" => "del",
        "aside" => "sidebar",
        name => name,
    });
    // Where classes are generated, the hooks for tests still have names.
    let is_hook = |name: &str| {
        name.strip_prefix("data-")
            .is_some_and(|name| ["test", "aut", "qa", "price-type"].iter().any(|it| name.starts_with(it)))
    };
    let named = element.attrs().filter(|(name, _)| ["id", "itemprop", "style"].contains(name) || is_hook(name));
    for name in element.classes().take(30).chain(named.map(|(_, value)| value)) {
        words.push_str(" . ");
        for c in start_of(name, 200).chars() {
            let starts_word =
                c.is_ascii_uppercase() && !words.ends_with(' ') && !name.bytes().all(|it| !it.is_ascii_lowercase());
            words.extend((starts_word || !c.is_ascii_alphanumeric()).then_some(' ').filter(|_| !words.ends_with(' ')));
            words.extend(c.is_ascii_alphanumeric().then(|| c.to_ascii_lowercase()));
        }
    }
    words.push_str(" .");
    let is_link = element.name() == "a"
        && element.attr("href").is_some_and(|to| !to.starts_with(['#', '?']) && !to.starts_with("javascript"));
    let is_button = ["button", "a", "input"].contains(&element.name()) && element.attr("disabled").is_none();
    let own = [(Hint::Link, is_link), (Hint::Button, is_button)];
    let own = own.into_iter().filter(|(_, holds)| *holds).map(|(hint, _)| hint as usize);
    HINTS.matches(&words).into_iter().chain(own).map(|bit| 1 << bit).sum()
}

fn is_unseen(element: &Element, hints: u16) -> bool {
    let shows_on_wide_screens = || element.classes().any(|class| class.ends_with("block") || class.ends_with("flex"));
    let is_hidden = element.attr("hidden").is_some()
        || element.attr("style").is_some_and(|style| HIDING.is_match(style))
        || (hints >> Hint::Hidden as u16 & 1 == 1 && !shows_on_wide_screens());
    UNSEEN.contains(&element.name()) || (is_hidden && !["html", "body"].contains(&element.name()))
}

impl Screen {
    pub fn of(page: &Page) -> Self {
        let mut screen = Self { text: String::new(), parts: Vec::new(), runs: Vec::new(), heading: None };
        let (mut open, mut unseen, mut headings) = (None::<usize>, None, Vec::new());
        for edge in page.html.tree.root().traverse() {
            match edge {
                Edge::Close(node) if unseen.is_some() => unseen = unseen.filter(|id| *id != node.id()),
                _ if unseen.is_some() => {}
                Edge::Open(node) if let Some(element) = node.value().as_element() => {
                    let mut hints = hints_of(element);
                    if is_unseen(element, hints) {
                        unseen = Some(node.id());
                        continue;
                    }
                    // A page's own classes describe its whole layout: "has-sidebar".
                    hints *= u16::from(!["html", "body", "main"].contains(&element.name()));
                    screen.break_line(element, open);
                    let look = std::hash::BuildHasher::hash_one(
                        &fnv::FnvBuildHasher::default(),
                        (
                            element.name(),
                            element.classes().next(),
                            element.attr("id").filter(|id| !id.contains(|c: char| c.is_ascii_digit())),
                        ),
                    );
                    let at = screen.text.len();
                    screen.parts.push(Part { parent: open, span: at..at, look, hints });
                    open = Some(screen.parts.len() - 1);
                    if let Some(level) =
                        ["h1", "h2"].iter().position(|name| *name == element.name()).filter(|_| headings.len() < 200)
                    {
                        let words = node.descendants().filter_map(|it| it.value().as_text()).take(20).map(|it| &**it);
                        headings.push((level, screen.parts.len() - 1, tidy(&words.collect::<Vec<_>>().join(" "))));
                    }
                    if element.name() == "input"
                        && element.attr("type").is_some_and(|kind| ["submit", "button"].contains(&kind))
                    {
                        screen.write(element.attr("value").unwrap_or_default(), screen.parts.len() - 1);
                    }
                }
                Edge::Open(node) => {
                    node.value().as_text().zip(open).into_iter().for_each(|(text, part)| screen.write(text, part))
                }
                Edge::Close(node) => {
                    let Some((element, part)) = node.value().as_element().zip(open) else { continue };
                    screen.parts[part].span.end = screen.text.len();
                    open = screen.parts[part].parent;
                    screen.break_line(element, open);
                }
            }
        }
        let title = page.title().unwrap_or_default();
        screen.heading = main_heading(headings, title).or_else(|| screen.line_of(title));
        screen
    }

    /// With no heading, the first place where the page shows its title, less the shop's name.
    fn line_of(&self, title: &str) -> Option<(usize, String)> {
        let name = title
            .split(['|', '｜', '–', '—'])
            .flat_map(|part| part.split(" - "))
            .map(str::trim)
            .max_by_key(|part| part.len())?;
        let at = self.text.find(&fold(name)).filter(|_| name.len() >= 8)?;
        Some((self.part_at(at), name.into()))
    }

    /// A price tag may be made of blocks: a sign, a number, cents.
    fn break_line(&mut self, element: &Element, parent: Option<usize>) {
        let last_word = self.last_word();
        let is_in_a_tag = parent.is_some_and(|part| self.parts[part].is(Hint::Price))
            && !last_word.is_empty()
            && last_word.chars().count() <= 6
            && !last_word.contains(|c: char| c.is_ascii_lowercase());
        if !INLINE.contains(&element.name()) && !is_in_a_tag && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }

    /// Its end, if it is long.
    fn last_word(&self) -> &str {
        self.text[self.text.floor_char_boundary(self.text.len().saturating_sub(32))..]
            .rsplit([' ', '\n'])
            .next()
            .unwrap_or_default()
    }

    fn write(&mut self, text: &str, part: usize) {
        let text = fold(&tidy(text));
        if text.is_empty() {
            return;
        }
        let is_digit = |c: char| c.is_ascii_digit();
        let follows_digits = self.text.ends_with(is_digit) && text.starts_with(is_digit);
        let are_cents = text.bytes().take_while(u8::is_ascii_digit).count() == 2
            && self.around(part).take(3).any(|it| it.is(Hint::Cents) || it.is(Hint::Price));
        let has_cents = || self.last_word().rsplit_once(['.', ',']).is_some_and(|(_, cents)| cents.len() == 2);
        self.text.push_str(match follows_digits {
            true if are_cents && !has_cents() && !text.contains(['.', ',']) => ".",
            true => "\t",
            // 19€99
            false
                if self.text.ends_with('\n')
                    || (self.text.ends_with(is_digit) && text.starts_with('€') && text.len() == 5) =>
            {
                ""
            }
            false => " ",
        });
        self.runs.push((self.text.len(), part));
        self.text.push_str(&text);
    }

    pub fn heading(&self) -> Option<&str> {
        self.heading.as_ref().map(|(_, words)| words.as_str())
    }

    pub fn part_at(&self, offset: usize) -> usize {
        self.runs
            .get(self.runs.partition_point(|(start, _)| *start <= offset).saturating_sub(1))
            .map_or(0, |(_, part)| *part)
    }

    /// A part, then each that it is in.
    pub fn around(&self, part: usize) -> impl Iterator<Item = &Part> {
        std::iter::successors(self.parts.get(part), |part| self.parts.get(part.parent?))
    }
}

/// The one most like the page's title, if any is like it at all. A first-level one may be only the shop's name.
fn main_heading(headings: Vec<(usize, usize, String)>, title: &str) -> Option<(usize, String)> {
    let title = tokens(start_of(title, 500));
    let rank = |(level, _, words): &(usize, usize, String)| {
        let words = tokens(start_of(words, 500));
        let shared: usize = words
            .iter()
            .flat_map(|it| it.pieces())
            .filter(|piece| title.iter().flat_map(|it| it.pieces()).any(|it| it == *piece))
            .map(str::len)
            .sum();
        let all: usize = words.iter().map(|it| it.term.len()).sum();
        (all > 0 && (*level == 0 || shared * 10 >= all * 8)).then_some(shared * (3 - level) + (1 - level))
    };
    headings.into_iter().rev().filter(|it| rank(it).is_some()).max_by_key(rank).map(|(_, part, words)| (part, words))
}
