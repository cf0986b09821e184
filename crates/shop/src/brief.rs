//! What a turn is to find, and for whom: the question, read in the light of the thread and the user's preferences.

use std::sync::Arc;

use errand_market::{Market, Place, Pricing, off_thread};
use errand_net::Result;

use crate::memo::Earlier;
use crate::preferences::{Preference, PreferenceKind, Preferences, stated};
use crate::question::Question;

pub(crate) struct Brief {
    pub question: Question,
    pub preferences: Vec<Preference>,
    /// As it is where the offers are to be sent.
    pub market: Arc<Market>,
    /// As it is where the user lives.
    home: Arc<Market>,
}

/// The market of the settings, and a place that outranks the user's preference.
#[derive(Clone)]
pub(crate) struct Premises {
    pub market: Arc<Market>,
    pub ship_to: Option<Place>,
}

impl Premises {
    fn home_of(&self, preferences: &[Preference]) -> Arc<Market> {
        let country = stated(preferences, PreferenceKind::Country).find_map(|code| code.parse().ok());
        let currency = stated(preferences, PreferenceKind::Currency).find_map(|code| code.parse().ok());
        self.market.for_shopper(self.ship_to.clone().or(country), currency)
    }
}

impl Brief {
    /// It stores the preferences that the question states.
    pub async fn read(premises: &Premises, store: &Preferences, query: &str, mut earlier: Earlier) -> Result<Self> {
        earlier.ship_to = earlier.ship_to.filter(|_| premises.ship_to.is_none());
        let mut read_with = async |preferences: Vec<Preference>| {
            let home = premises.home_of(&preferences);
            earlier.dislikes = stated(&preferences, PreferenceKind::Dislike).map(Into::into).collect();
            let question = read(&sent_to(&home, &earlier.ship_to), query, earlier.clone()).await?;
            Ok::<_, errand_net::Error>(Self { market: sent_to(&home, &question.ship_to), question, preferences, home })
        };
        let brief = read_with(store.list().await?).await?;
        if brief.question.changes.is_empty() {
            return Ok(brief);
        }
        read_with(store.apply(brief.question.changes).await?).await
    }

    /// With the reply to a model's question. That creates no preference, since the model may have worded it.
    pub async fn clarified(&self, reply: &str, is_assumed: bool) -> Result<Self> {
        let question = self.question.clarified(&self.read_alone(reply).await?, is_assumed);
        let market = sent_to(&self.home, &question.ship_to);
        Ok(Self { question, market, preferences: self.preferences.clone(), home: self.home.clone() })
    }

    pub async fn read_alone(&self, text: &str) -> Result<Question> {
        read(&self.market, text, Earlier::default()).await
    }

    /// Until a search settles the currency.
    pub async fn pricing(&self) -> Result<Pricing> {
        self.market.pricing_for(&[], self.question.limits_for("").budget.unit.currency()).await
    }

    /// The place for the thread to remember. The user's own is not, so that a change to it counts at once.
    pub fn place_named(&self) -> Option<Place> {
        self.question.ship_to.clone().filter(|place| self.home.settings().ship_to.as_ref() != Some(place))
    }

    pub fn always_dislikes(&self, word: &str) -> bool {
        stated(&self.preferences, PreferenceKind::Dislike).any(|value| value == word)
    }
}

/// Totals stay in the user's own money, wherever the parcel goes.
fn sent_to(home: &Arc<Market>, place: &Option<Place>) -> Arc<Market> {
    if place.is_some() { home.for_shopper(place.clone(), home.own_currency()) } else { home.clone() }
}

async fn read(market: &Arc<Market>, text: &str, earlier: Earlier) -> Result<Question> {
    let pricing = market.pricing_for(&[], earlier.wish.filter.budget.unit.currency()).await?;
    let (text, catalog) = (text.to_owned(), market.catalog().clone());
    off_thread(move || Question::read(&text, &catalog, &earlier, &pricing)).await
}
