//! The shopping toolkit. The model handles ids; code handles facts.

mod answer;
mod brief;
mod findings;
mod guide;
mod memo;
mod picker;
mod preferences;
mod prose;
mod question;
mod registry;
mod rules;
mod tools;
mod turn;

use std::sync::Arc;

pub use answer::Pick;
use brief::{Brief, Premises};
use errand_market::{Market, Place};
use errand_net::Result;
use errand_runtime::{Primer, ToolDefinition, Toolkit, Turn, TurnContext};
use findings::Findings;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
pub use preferences::{Preference, PreferenceKind, Preferences, Stated as StatedPreference};
use turn::ShopTurn;

#[derive(Clone)]
pub struct Shop(Arc<Mutex<Premises>>);

impl Shop {
    /// `ship_to` outranks a user's preference and a thread's place, as the market's own setting does not.
    pub fn new(market: Arc<Market>, ship_to: Option<Place>) -> Self {
        Self(Arc::new(Mutex::new(Premises { market, ship_to })))
    }

    pub fn market(&self) -> Arc<Market> {
        self.0.lock().market.clone()
    }

    /// A turn keeps the market that it began with.
    pub fn set_market(&self, market: Arc<Market>) {
        self.0.lock().market = market;
    }
}

impl Toolkit for Shop {
    fn prompt(&self) -> &str {
        include_str!("prompt.txt").trim_end()
    }

    fn tools(&self) -> Vec<ToolDefinition> {
        tools::definitions()
    }

    fn primer(&self) -> Primer {
        guide::primer()
    }

    fn begin(&self, context: TurnContext) -> BoxFuture<'static, Result<Arc<dyn Turn>>> {
        let premises = self.0.lock().clone();
        Box::pin(async move {
            let TurnContext { query, user, memos, mode, is_from_owner } = context;
            // Before the question is read, since a feed's names are part of how it is read.
            let failures = premises.market.refresh_feeds().await;
            let (registry, earlier) = memo::restore(memos)?;
            let preferences = Preferences::of(user.as_deref(), premises.market.data_dir());
            let asked = Brief::read(&premises, &preferences, &query, earlier).await?;
            let findings = Findings::new(registry, asked.pricing().await?, failures).into();
            let (clarified, progress) = Default::default();
            Ok(Arc::new(ShopTurn { asked, clarified, mode, is_from_owner, findings, progress }) as Arc<dyn Turn>)
        })
    }
}
