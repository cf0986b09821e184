//! Web search. A result's snippet is no price, so the pages that it finds are read.

use errand_net::{Error, ErrorCode, Http, Result};
use errand_vault::{ExposeSecret, KeyRef};
use futures_util::future::{BoxFuture, join_all};
use http::Request;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use serde_json::{Value, json};
use url::Url;

use super::link::address;
use super::{Ask, Link, Source};
use crate::json::Loose;
use crate::listing::Listing;
use crate::text::{site_of, start_of, tidy, web_address};
use crate::{Language, off_thread, page};

const PAGES_READ: usize = 5;
const SNIPPET_BYTES: usize = 240;

pub(crate) enum WebSearch {
    Tavily(Option<KeyRef>),
    Searxng,
}

/// A search engine's result. Its words are a stranger's.
#[derive(Clone, Debug)]
pub struct WebPage {
    pub url: Url,
    pub title: String,
    pub snippet: String,
}

impl Source for WebSearch {
    fn search<'a>(&'a self, link: &'a Link, ask: &'a Ask) -> BoxFuture<'a, Result<Vec<Listing>>> {
        Box::pin(async move {
            // One more word brings shops up, and not reviews.
            let buy = match ask.language {
                Language::English => "buy",
                Language::Simplified => "购买",
                Language::Traditional => "購買",
            };
            let ask = Ask { query: format!("{} {buy}", ask.query), ..ask.clone() };
            read_all(link, self.pages(link, &ask).await?).await
        })
    }

    fn as_web_search(&self) -> Option<&WebSearch> {
        Some(self)
    }
}

impl WebSearch {
    pub async fn pages(&self, link: &Link, ask: &Ask) -> Result<Vec<WebPage>> {
        let reply = match self {
            Self::Tavily(key) => ask_tavily(link, ask, key.as_ref()).await?,
            Self::Searxng => ask_searxng(link, ask).await?,
        };
        let results = reply["results"].as_array().ok_or_else(|| link.bad_reply("is not a search result"))?;
        let page = |result: &Value| {
            let words = |field: &str| tidy(start_of(result[field].as_str().unwrap_or_default(), SNIPPET_BYTES));
            Some(WebPage {
                url: web_address(&result["url"].text()?)?,
                title: words("title"),
                snippet: words("content"),
            })
        };
        Ok(results.iter().filter_map(page).take(PAGES_READ).collect())
    }
}

async fn ask_tavily(link: &Link, ask: &Ask, key: Option<&KeyRef>) -> Result<Value> {
    let request = Request::post(address(&link.url, "/search", &[]).as_str()).header("X-Client-Source", "errand");
    let request = match key {
        Some(_) => request.header(AUTHORIZATION, format!("Bearer {}", link.key(key).await?.expose_secret())),
        None => request.header("X-Tavily-Access-Mode", "keyless"),
    };
    let body = json!({ "query": ask.query, "max_results": PAGES_READ, "search_depth": "basic" });
    let reply = link.json(request, Some(&body)).await?;
    if reply["error"].is_null() {
        Ok(reply)
    } else {
        Err(link.refusal(ErrorCode::RateLimit, "refused the search", &reply))
    }
}

async fn ask_searxng(link: &Link, ask: &Ask) -> Result<Value> {
    let url = address(&link.url, "/search", &[("q", &ask.query), ("format", "json"), ("language", ask.language_tag())]);
    let reply = link.json(Request::get(url.as_str()), None).await.map_err(|error| match error.code {
        ErrorCode::Auth => Error::new(error.code, format!("{error} Add json to search.formats in its settings.yml.")),
        _ => error,
    })?;
    if reply["results"].each().len() == 0 && reply["unresponsive_engines"].each().len() > 0 {
        return Err(Error::new(ErrorCode::Server, format!("The search engines of {} did not answer.", link.name)));
    }
    Ok(reply)
}

async fn read_all(link: &Link, pages: Vec<WebPage>) -> Result<Vec<Listing>> {
    let reads = pages.iter().map(|page| tokio::time::timeout(link.follow_up, read_page(&link.http, &page.url, false)));
    let pages = join_all(reads).await;
    let (read, unread): (Vec<_>, Vec<_>) = pages.into_iter().map(|page| page.ok()?.ok()).partition(Option::is_some);
    let priced: Vec<_> = read.into_iter().flatten().filter(|page| page.quotes[0].price.is_some()).collect();
    if priced.is_empty() && !unread.is_empty() {
        return Err(link.bad_reply("names pages that could not be read"));
    }
    Ok(priced)
}

/// Only an address that `is_named` by the computer's own user may be a private one.
pub(crate) async fn read_page(http: &Http, url: &Url, is_named: bool) -> Result<Listing> {
    let link = Link { is_named, ..Link::new(site_of(url), url.clone(), http.clone()) };
    let mut reply = link.get(url, "text/html,application/xhtml+xml").await?;
    link.check(&reply)?;
    let kind =
        reply.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or("text/html").to_lowercase();
    if !kind.contains("html") && !kind.starts_with("text/plain") {
        return Err(link.bad_reply("is not a web page"));
    }
    // A short link leads to the real address, but a redirect may also drop the variant.
    let moved =
        reply.extensions_mut().remove::<Url>().filter(|last| (last.host(), last.path()) != (url.host(), url.path()));
    let mut url = moved.unwrap_or(url.clone());
    let _ = (url.set_username(""), url.set_password(None));
    off_thread(move || {
        page::read(
            reply.body(),
            kind.split_once("charset=").map(|(_, label)| label.trim_matches(['"', ';', ' '])),
            Some(&url),
        )
    })
    .await
}
