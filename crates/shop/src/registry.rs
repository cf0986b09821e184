use std::collections::BTreeMap;

use errand_market::Offer;
use errand_net::{Error, ErrorCode, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Every offer that a thread has seen, under the short id by which the model knows it.
#[derive(Default)]
pub(crate) struct Registry {
    offers: BTreeMap<u32, Registered>,
}

/// An offer and its number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Registered {
    number: u32,
    pub offer: Offer,
    /// When its source last gave these terms.
    #[serde(default)]
    pub seen: Timestamp,
    #[serde(default)]
    pub link: Link,
}

/// Where an offer's address came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Link {
    #[default]
    Found,
    Pasted,
    /// Only such an address may be a private one.
    PastedByOwner,
}

impl Registered {
    pub fn id(&self) -> String {
        format!("o{}", self.number)
    }
}

impl Registry {
    pub fn restore(&mut self, offers: Vec<Registered>) {
        self.offers.extend(offers.into_iter().map(|it| (it.number, it)));
    }

    /// An offer that is already here keeps its id. One whose terms have changed gets a new id.
    pub fn add(&mut self, offer: Offer, link: Link) -> Registered {
        let known = self.offers.values().rev().find(|known| known.offer == offer).map(|known| known.number);
        let number = known.unwrap_or_else(|| self.offers.last_key_value().map_or(1, |(last, _)| last + 1));
        let registered = Registered { number, offer, seen: Timestamp::now(), link };
        self.offers.insert(number, registered.clone());
        registered
    }

    pub fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.offers.values().map(|it| &it.offer)
    }

    /// Refuses the whole list if any id is unknown. A repeated id counts once.
    pub fn get_all(&self, ids: &[String]) -> Result<Vec<Registered>> {
        let mut found: Vec<Registered> = Vec::new();
        for id in ids {
            let entry = id.strip_prefix('o').and_then(|number| self.offers.get(&number.parse().ok()?));
            let Some(entry) = entry else {
                let message = format!("No offer has the id {id:?}. Use only ids that a tool gave.");
                return Err(Error::new(ErrorCode::InvalidArguments, message));
            };
            if found.iter().all(|it| it.number != entry.number) {
                found.push(entry.clone());
            }
        }
        Ok(found)
    }
}
