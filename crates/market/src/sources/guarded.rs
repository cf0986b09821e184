//! A source with its deadline, rate limit, size cap and breaker.

use std::time::{Duration, Instant};

use errand_net::{Breaker, Error, ErrorCode, Http, Result};
use parking_lot::Mutex;

use super::ebay::Ebay;
use super::price_watch::PriceWatch;
use super::serpapi::SerpApi;
use super::ucp::Ucp;
use super::woocommerce::WooCommerce;
use super::{Ask, Link, Source, SourceKind, WebPage, WebSearch};
use crate::SourceSettings;
use crate::listing::Listing;

const MAX_LISTINGS: usize = 500;
/// For a source that says "too many" and not for how long.
const UNSTATED_PAUSE_MS: u64 = 5000;
const LONGEST_PAUSE_MS: u64 = 24 * 3_600_000;

pub(crate) struct Guarded {
    pub link: Link,
    pub kind: SourceKind,
    source: Box<dyn Source>,
    timeout: Duration,
    interval: Duration,
    /// The earliest that another search may start.
    next_start: Mutex<Instant>,
    pub breaker: Breaker,
}

impl Guarded {
    pub fn new(name: &str, settings: &SourceSettings, http: &Http) -> Result<Self> {
        let (kind, url) = (settings.kind_for(name)?, settings.address(name)?);
        settings.api_key.iter().for_each(errand_vault::KeyRef::remember);
        let source: Box<dyn Source> = match kind {
            SourceKind::Shopify | SourceKind::Ucp => Box::new(Ucp::new(kind == SourceKind::Shopify, settings)),
            SourceKind::PriceWatch => Box::new(PriceWatch::default()),
            SourceKind::Ebay => Box::new(Ebay::new(&url, settings)),
            SourceKind::SerpApi => Box::new(SerpApi(settings.api_key.clone())),
            SourceKind::Tavily => Box::new(WebSearch::Tavily(settings.api_key.clone())),
            SourceKind::Searxng => Box::new(WebSearch::Searxng),
            SourceKind::WooCommerce => Box::new(WooCommerce),
        };
        let is_slow =
            matches!(kind, SourceKind::PriceWatch | SourceKind::SerpApi | SourceKind::Tavily | SourceKind::Searxng);
        let timeout = Duration::from_millis(
            settings.timeout_ms.map_or(if is_slow { 15_000 } else { 8000 }, |ms| ms.get().into()),
        );
        let http =
            settings.max_bytes.iter().fold(http.clone(), |http, bytes| http.reading_at_most(bytes.get() as usize));
        Ok(Self {
            link: Link { follow_up: timeout / 2, ..Link::new(name, url, http) },
            interval: Duration::from_millis(settings.interval_ms.unwrap_or(200).into()),
            next_start: Mutex::new(Instant::now()),
            breaker: Breaker::new(name.into()),
            kind,
            source,
            timeout,
        })
    }

    pub async fn search(&self, ask: &Ask) -> Result<Vec<Listing>> {
        let listings = self.guard(self.source.search(&self.link, ask)).await?;
        Ok(listings.into_iter().take(MAX_LISTINGS).filter_map(Listing::received).collect())
    }

    pub fn searches_the_web(&self) -> bool {
        self.source.as_web_search().is_some()
    }

    /// None, unless it searches the web.
    pub async fn pages(&self, ask: &Ask) -> Result<Vec<WebPage>> {
        match self.source.as_web_search() {
            Some(web) => self.guard(web.pages(&self.link, ask)).await,
            None => Ok(Vec::new()),
        }
    }

    async fn guard<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        // A feed is downloaded a few times a day, however often it is asked.
        let wait = if self.kind == SourceKind::PriceWatch { Duration::ZERO } else { self.take_turn()? };
        let permit = self.breaker.admit(Instant::now())?;
        tokio::time::sleep(wait).await;
        let late = |_| {
            Error::new(
                ErrorCode::Timeout,
                format!("{} did not answer within {} ms.", self.link.name, self.timeout.as_millis()),
            )
        };
        let outcome = tokio::time::timeout(self.timeout, request).await.map_err(late).flatten();
        permit.settle(&outcome, Instant::now());
        if let Err(error) = &outcome {
            tracing::warn!(source = self.link.name, code = %error.code, "a source failed");
            let pause = error.retry_after_ms.or((error.code == ErrorCode::RateLimit).then_some(UNSTATED_PAUSE_MS));
            let mut next_start = self.next_start.lock();
            *next_start =
                (Instant::now() + Duration::from_millis(pause.unwrap_or(0).min(LONGEST_PAUSE_MS))).max(*next_start);
        }
        outcome
    }

    /// How long to wait. A search that would wait half its time is refused at once.
    fn take_turn(&self) -> Result<Duration> {
        let (mut next_start, now) = (self.next_start.lock(), Instant::now());
        let wait = next_start.saturating_duration_since(now);
        if wait > self.timeout / 2 {
            let message = format!("{} is not to be asked again for {} s.", self.link.name, wait.as_secs().max(1));
            return Err(Error {
                retry_after_ms: Some(wait.as_millis() as u64),
                ..Error::new(ErrorCode::RateLimit, message)
            });
        }
        *next_start = now + wait + self.interval;
        Ok(wait)
    }
}
