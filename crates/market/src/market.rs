//! The catalogues, the sources that are on, and the shopper's place, as one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use errand_net::{Breaker, Http, Result};
use futures_util::future::join_all;
use regex::Regex;

use crate::catalog::Batch;
use crate::error::invalid;
use crate::listing::Origin;
use crate::money::RateBook;
use crate::sources::{Ask, Guarded};
use crate::text::pattern;
use crate::{
    Catalog, Currency, Found, MarketSettings, Money, Offer, Place, Pricing, Search, SourceFailure, SourceKind, Taxes,
    WebPage, off_thread,
};

/// No source takes a longer query.
const QUERY_CHARS: usize = 200;

/// An email address or a phone number that a question had beside the product is no shop's business.
static CONTACT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[!-~]+@[!-~]+\.[a-zA-Z]+|(?:\+[0-9]{1,3}[ -]?)?\(?\b[0-9]{3}\)?[ -][0-9]{3,4}[ -][0-9]{4}\b|\+[0-9][0-9 -]{7,}",
    )
});

#[derive(Clone)]
pub struct Market {
    pub(crate) data_dir: PathBuf,
    pub(crate) settings: MarketSettings,
    pub(crate) http: Http,
    catalog: Arc<Catalog>,
    pub(crate) sources: Arc<[Guarded]>,
    rates: Arc<RateBook>,
}

impl Market {
    /// It touches neither the disk nor the network.
    pub fn open(data_dir: &Path, settings: MarketSettings, http: Http) -> Result<Arc<Self>> {
        settings.check()?;
        let sources = settings.sources.iter().flatten().filter(|(_, source)| source.is_on());
        let sources = sources.map(|(name, source)| Guarded::new(name, source, &http)).collect::<Result<Vec<_>>>()?;
        let catalog = Catalog::new(data_dir).with_sources(sources.iter().map(|it| it.link.name.clone()).collect());
        let rates =
            RateBook::new(data_dir, settings.rates_url.as_ref().and_then(|url| url.parse()).map(|(url, _)| url));
        let (catalog, sources, rates) = (catalog.into(), sources.into(), rates.into());
        Ok(Arc::new(Self { data_dir: data_dir.into(), catalog, settings, http, sources, rates }))
    }

    /// The same market, for someone whose place or money is not that of the settings.
    pub fn for_shopper(self: &Arc<Self>, ship_to: Option<Place>, currency: Option<Currency>) -> Arc<Self> {
        if ship_to.is_none() && currency.is_none() {
            return self.clone();
        }
        let mut market = Self::clone(self);
        market.settings.send_to(ship_to);
        market.settings.currency = currency.or(self.settings.currency);
        market.into()
    }

    pub fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    pub fn settings(&self) -> &MarketSettings {
        &self.settings
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn breakers(&self) -> impl Iterator<Item = Breaker> {
        self.sources.iter().map(|source| source.breaker.clone())
    }

    /// Whether a search may find sellers that no catalogue has.
    pub fn searches_online(&self) -> bool {
        self.sources.iter().any(|source| source.kind != SourceKind::PriceWatch)
    }

    /// Call this before a search, and give it what comes back.
    pub async fn refresh_feeds(&self) -> Vec<SourceFailure> {
        self.ask(&Search::default(), |source| source.kind == SourceKind::PriceWatch).await.1
    }

    /// Asks the sources side by side, except those that have `failed` already.
    pub async fn search(self: &Arc<Self>, search: Search, failed: Vec<SourceFailure>) -> Result<Found> {
        self.search_among(search, failed, |_| true).await
    }

    pub(crate) async fn search_among(
        self: &Arc<Self>,
        search: Search,
        mut failed: Vec<SourceFailure>,
        is_wanted: impl Fn(&Guarded) -> bool,
    ) -> Result<Found> {
        let is_asked = |it: &Guarded| {
            it.kind != SourceKind::PriceWatch
                && is_wanted(it)
                && failed.iter().all(|failure| failure.source != it.link.name)
        };
        let (batches, failures) = self.ask(&search, is_asked).await;
        failed.extend(failures);
        let input = Arc::new((search, batches));
        let run = || {
            let (market, input) = (self.clone(), input.clone());
            off_thread(move || market.catalog.search_with(&input.0, &market.pricing()?, &input.1))
        };
        let found = run().await?;
        let found = if found.needs_rates && self.refresh_rates().await { run().await? } else { found };
        Ok(Found { failures: failed, ..found })
    }

    /// The results of the first search engine that answers. `None` if none is on.
    pub async fn search_web(&self, search: &Search) -> Option<Result<Vec<WebPage>, SourceFailure>> {
        let (ask, mut outcome) = (self.ask_for(search), None);
        for engine in self.sources.iter().filter(|source| source.searches_the_web()) {
            match engine.pages(&ask).await {
                Ok(pages) => return Some(Ok(pages)),
                Err(error) => outcome = Some(Err(SourceFailure { source: engine.link.name.clone(), error })),
            }
        }
        outcome
    }

    /// Tries one source with a plain word, and says how many offers it gave. A feed says how many it holds.
    pub async fn check_source(&self, name: &str) -> Result<u64> {
        let source = self
            .sources
            .iter()
            .find(|source| source.link.name == name)
            .ok_or_else(|| invalid(format!("{name} is not on.")))?;
        let found = source.search(&self.ask_for(&Search { query: "tea".into(), ..Search::default() })).await?;
        let (catalog, name) = (self.catalog.clone(), name.to_owned());
        off_thread(move || Ok(catalog.downloaded(&name).map_or(found.len() as u64, |(info, _)| info.offers))).await
    }

    async fn ask(&self, search: &Search, is_asked: impl Fn(&Guarded) -> bool) -> (Vec<Batch>, Vec<SourceFailure>) {
        let (ask, sources) =
            (self.ask_for(search), self.sources.iter().filter(|source| is_asked(source)).collect::<Vec<_>>());
        let (mut batches, mut failures) = (Vec::new(), Vec::new());
        for (source, outcome) in sources.iter().zip(join_all(sources.iter().map(|source| source.search(&ask))).await) {
            match outcome {
                Ok(listings) => batches.push((Origin::today(&source.link.name), listings)),
                Err(error) => failures.push(SourceFailure { source: source.link.name.clone(), error }),
            }
        }
        (batches, failures)
    }

    fn ask_for(&self, Search { query, filter, language, .. }: &Search) -> Ask {
        let currency = filter.budget.unit.among(self.own_currency());
        Ask {
            query: CONTACT.replace_all(query, "").chars().take(QUERY_CHARS).collect(),
            max_price: filter.budget.max.filter(|_| currency.is_some()).and_then(|max| Money::checked(max, currency)),
            ship_to: self.settings.ship_to.clone(),
            postal_code: self.settings.postal_code.clone(),
            language: *language,
            catalog: self.catalog.clone(),
        }
    }

    pub fn own_currency(&self) -> Option<Currency> {
        self.settings.currency.or_else(|| self.settings.ship_to.as_ref()?.country.currency())
    }

    /// It reads the disk, so that an edit of the user's table counts at once.
    fn pricing(&self) -> Result<Pricing> {
        Ok(Pricing {
            ship_to: self.settings.ship_to.clone(),
            currency: self.own_currency(),
            rates: self.rates.current(),
            taxes: Taxes::read(&self.data_dir)?.unwrap_or_default().into(),
            today: jiff::ZonedDateTime::now().date(),
        })
    }

    /// For offers that no search has just priced. They are compared in `currency`, the shopper's, or the first one's.
    pub async fn pricing_for(self: &Arc<Self>, offers: &[&Offer], currency: Option<Currency>) -> Result<Pricing> {
        let currencies: Vec<_> = offers.iter().filter_map(|offer| offer.price?.currency).collect();
        let currency = currency.or(self.own_currency()).or(currencies.first().copied());
        if currencies.iter().any(|own| Some(*own) != currency) {
            self.refresh_rates().await;
        }
        let market = self.clone();
        off_thread(move || Ok(Pricing { currency, ..market.pricing()? })).await
    }

    /// Nothing is sent anywhere until a source is on.
    async fn refresh_rates(&self) -> bool {
        !self.sources.is_empty() && self.rates.refresh(&self.http).await
    }
}
