//! What a tool's result stores in the journal, so that ids and limits still hold in later turns and after a restart.

use errand_market::{Filter, Order, Place};
use errand_net::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::findings::SHORTLIST;
use crate::registry::{Registered, Registry};
use crate::turn::ShopTurn;

/// What was searched for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Wish {
    pub query: String,
    pub filter: Filter,
    pub order: Order,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Searched(Wish),
    ReadPage,
    Shown,
    /// One pick of the last list was asked for. The list still stands.
    Chosen,
    #[default]
    Compared,
}

#[derive(Serialize, Deserialize)]
struct Memo {
    offers: Vec<Registered>,
    #[serde(default)]
    step: Step,
    #[serde(skip_serializing_if = "Option::is_none")]
    ship_to: Option<Place>,
}

/// Where the conversation stands.
#[derive(Clone, Default)]
pub(crate) struct Earlier {
    /// Its query is empty unless the last thing looked at was a search.
    pub wish: Wish,
    /// The last answer's picks.
    pub shown: Vec<Registered>,
    /// The one of them that was last asked for.
    pub chosen: Option<Registered>,
    pub ship_to: Option<Place>,
    /// What the user has refused for good, in any thread.
    pub dislikes: Vec<String>,
}

pub(crate) fn memo(turn: &ShopTurn, step: Step, offers: Vec<Registered>) -> Option<Value> {
    Some(json!(Memo { offers, step, ship_to: turn.brief().place_named() }))
}

pub(crate) fn offers_in(memo: &Value) -> Vec<Registered> {
    Memo::deserialize(memo).map(|memo| memo.offers).unwrap_or_default()
}

pub(crate) fn restore(memos: Vec<Box<RawValue>>) -> Result<(Registry, Earlier)> {
    let (mut registry, mut earlier) = (Registry::default(), Earlier::default());
    for memo in memos {
        let Memo { offers, step, ship_to } = serde_json::from_str(memo.get()).map_err(|error| {
            Error::new(ErrorCode::Storage, "Could not read this thread's offers.").caused_by(&error)
        })?;
        // A turn that ends with no summary shows the best of what it found.
        let best = || offers.iter().take(SHORTLIST).cloned().collect();
        match step {
            Step::Searched(wish) => (earlier.wish, earlier.shown, earlier.chosen) = (wish, best(), None),
            Step::ReadPage => (earlier.wish.query, earlier.shown, earlier.chosen) = (String::new(), best(), None),
            Step::Shown => (earlier.shown, earlier.chosen) = (offers.clone(), None),
            Step::Chosen => earlier.chosen = offers.first().cloned(),
            Step::Compared => {}
        }
        earlier.ship_to = ship_to;
        registry.restore(offers);
    }
    Ok((registry, earlier))
}
