//! A page's tree, and what its head says of it.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8};
use errand_net::Result;
use fnv::FnvHashMap;
use html5ever::tendril::TendrilSink;
use regex::{Regex, bytes};
use scraper::{ElementRef, Html, HtmlTreeSink};
use url::Url;

use crate::error::invalid;
use crate::text::{pattern, start_of, tidy, web_address};
use crate::{Country, Currency, Unit};

pub(crate) const MAX_BYTES: usize = 16 << 20;
/// Parsing takes time by the square of the depth.
const MAX_DEPTH: usize = 1000;
/// Formatting that is left open is copied into each block after it, so a small page can make a huge tree.
const MAX_NODES: usize = 1_000_000;
/// It also takes time by the square of a tag's attributes, and those cannot be counted from outside.
const MAX_PARSING: Duration = Duration::from_secs(5);

pub(super) struct Page {
    pub html: Html,
    /// As given, or else as the page states it.
    pub url: Option<Url>,
    /// The first `meta` of each name, in lower case.
    meta: FnvHashMap<String, String>,
    title: Option<String>,
}

impl Page {
    pub fn parse(bytes: &[u8], charset: Option<&str>, url: Option<&Url>) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(invalid("A page may be 16 MB at most."));
        }
        let mut page = Self {
            html: tree_of(&text_of(bytes, charset))?,
            url: url.cloned(),
            meta: FnvHashMap::default(),
            title: None,
        };
        for element in page.html.root_element().descendent_elements() {
            let named = match element.value().name() {
                "meta" => element.attr("property").or(element.attr("name")).zip(element.attr("content")),
                "link" if element.attr("rel") == Some("canonical") => Some("canonical").zip(element.attr("href")),
                "title" if page.title.is_none() => {
                    page.title = Some(tidy(&element.text().collect::<String>())).filter(|it| !it.is_empty());
                    None
                }
                _ => None,
            };
            if let Some((name, content)) = named.filter(|(_, content)| !content.trim().is_empty()) {
                page.meta.entry(name.to_lowercase()).or_insert_with(|| tidy(content));
            }
        }
        page.url = page
            .url
            .take()
            .or_else(|| ["canonical", "og:url"].into_iter().find_map(|name| web_address(page.meta(name)?)));
        Ok(page)
    }

    pub fn meta(&self, name: &str) -> Option<&str> {
        self.meta.get(name).map(String::as_str)
    }

    pub fn title(&self) -> Option<&str> {
        self.meta("og:title").or(self.title.as_deref())
    }

    pub fn elements(&self, name: &str) -> impl Iterator<Item = ElementRef<'_>> {
        self.html.root_element().descendent_elements().filter(move |element| element.value().name() == name)
    }

    /// A link on the page, made whole.
    pub fn address(&self, link: &str) -> Option<Url> {
        web_address(link).or_else(|| web_address(self.url.as_ref()?.join(link).ok()?.as_str()))
    }

    /// What `written`, such as `$`, means here: by the page's data, else its address, else its language.
    pub fn currency(&self, written: Option<Unit>) -> Option<Currency> {
        static IN_DATA: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?i-u:currency(?:_?code)?)["']? ?[:=] ?(?:\{"active":)?["']([A-Z]{3})["']"#));
        let in_meta = ["product:price:currency", "og:price:currency"].into_iter().filter_map(|name| self.meta(name));
        let scripts = self.elements("script").flat_map(|script| script.text());
        let in_data =
            scripts.flat_map(|text| IN_DATA.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())));
        let mut in_data: Vec<_> = in_data
            .filter_map(|code| code.parse::<Currency>().ok())
            .filter(|it| written.unwrap_or_default().fits(Some(*it)))
            .collect();
        in_data.dedup();
        let language =
            self.html.root_element().attr("lang").or(self.meta("og:locale")).unwrap_or_default().to_lowercase();
        let by_language = match language.split(['-', '_']).collect::<Vec<_>>()[..] {
            ["ja"] => "JP",
            ["zh"] | ["zh", "hans"] => "CN",
            ["sv"] => "SE",
            ["da"] => "DK",
            ["nb" | "no"] => "NO",
            [_, .., region] => region,
            _ => "",
        };
        // A bare number says too little for the language to settle it.
        let in_path = self.url.as_ref().and_then(|url| url.path_segments()?.next()?.rsplit(['-', '_']).next());
        let hinted =
            in_path.into_iter().chain([by_language]).filter(|_| written.is_some()).filter_map(|code| code.parse().ok());
        let countries = self.url.as_ref().and_then(Country::of_site).into_iter().chain(hinted);
        let only_one = in_data.first().copied().filter(|_| in_data.len() == 1);
        written.unwrap_or_default().among(
            in_meta.filter_map(|code| code.parse().ok()).chain(only_one).chain(countries.filter_map(Country::currency)),
        )
    }
}

/// A saved page is often UTF-8 under its old label, and other text is seldom valid UTF-8 by chance.
fn text_of<'a>(bytes: &'a [u8], charset: Option<&str>) -> Cow<'a, str> {
    static DECLARED: LazyLock<bytes::Regex> =
        LazyLock::new(|| bytes::Regex::new(r#"(?i-u)<meta[^>]+charset ?= ?["']?([\w-]+)"#).expect("it is fixed"));
    let label = charset.map(str::as_bytes).or_else(|| Some(DECLARED.captures(bytes)?.get(1)?.as_bytes()));
    let encoding = label.and_then(Encoding::for_label).filter(|_| str::from_utf8(bytes).is_err());
    encoding.unwrap_or(UTF_8).decode(bytes).0
}

fn tree_of(mut text: &str) -> Result<Html> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let started = Instant::now();
    while !text.is_empty() {
        let part = start_of(text, 8 << 10);
        parser.process(part.into());
        text = &text[part.len()..];
        let html = parser.tokenizer.sink.sink.0.borrow();
        if html.tree.nodes().next_back().is_some_and(|node| node.ancestors().nth(MAX_DEPTH).is_some()) {
            return Err(invalid("A page's elements may be nested 1,000 deep at most."));
        }
        if html.tree.nodes().len() > MAX_NODES || started.elapsed() > MAX_PARSING {
            return Err(invalid("A page may have 1,000,000 nodes, and take 5 s to parse, at most."));
        }
    }
    Ok(parser.finish())
}
