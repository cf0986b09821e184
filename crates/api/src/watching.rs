//! Checking watches: when asked, and for as long as the desktop app runs.

use std::collections::HashMap;
use std::time::Duration;

use errand_market::{Alert, Checked, Language, Watch};
use errand_net::{ErrorCode, Result};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use crate::Errand;

const CHECK_EVERY_MS: u32 = 6 * 3_600_000;
/// A timer stands still while the computer sleeps, so the clock is looked at far more often.
const LOOK_EVERY: Duration = Duration::from_secs(300);

/// A system notification. Some systems read markup in the body, so only the title has a seller's words.
pub struct Notice {
    pub title: String,
    pub body: String,
}

impl Errand {
    pub async fn has_watches(&self) -> bool {
        self.market().watches().await.is_ok_and(|watches| !watches.is_empty())
    }

    /// Checks every watch, each in a slot of the heavy pool. No model is called.
    pub async fn check_watches(&self) -> Result<Vec<Checked>> {
        Ok(self.check_each(self.market().watches().await?).await)
    }

    /// Checks each watch when it is due, until Errand closes.
    pub async fn keep_watching(&self, language: Language, notify: impl Fn(Notice)) {
        // A check that fails leaves no time on record, and must not be repeated at every look.
        let mut tried = HashMap::new();
        while !self.scope.ended.is_cancelled() {
            let every = self.market().settings().watch_every_ms.map_or(CHECK_EVERY_MS, Into::into);
            let (every, now) = (Duration::from_millis(every.into()), Timestamp::now());
            let mut due = self.market().watches().await.unwrap_or_default();
            due.retain(|it| now >= it.checked_at.max(tried.get(&it.id).copied().unwrap_or_default()) + every);
            for Checked { watch, alerts, .. } in self.check_each(due).await {
                // With no room in the queue, no shop was asked.
                if watch.failure.as_ref().is_none_or(|failure| failure.code != ErrorCode::QueueFull) {
                    tried.insert(watch.id, now);
                }
                alerts.into_iter().for_each(|alert| notify(notice(&watch, alert, language)));
            }
            tokio::time::sleep(LOOK_EVERY.min(every)).await;
        }
    }

    /// One that fails must not take the others' alerts with it: those are on record as given.
    async fn check_each(&self, watches: Vec<Watch>) -> Vec<Checked> {
        let check = |watch| async move {
            self.runtime.in_heavy_pool(self.market().check_watch(&watch)).await.unwrap_or_else(|error| {
                tracing::warn!(%error, "a watch was not checked");
                Some(Checked { watch: Watch { failure: Some(error), ..watch }, changed: false, alerts: Vec::new() })
            })
        };
        let checks = stream::iter(watches).map(check).buffered(self.settings.queue.heavy.get() as usize);
        checks.filter_map(std::future::ready).collect().await
    }
}

fn notice(Watch { offer, .. }: &Watch, alert: Alert, language: Language) -> Notice {
    let [target, restock, before, after] = match language {
        Language::English => {
            ["It has reached your target.", "It is back in stock.", " Now ", ", before shipping and tax."]
        }
        Language::Simplified => ["已到目标价。", "已补货。", "现价 ", "，未含运费和税。"],
        Language::Traditional => ["已達目標價。", "已補貨。", "現價 ", "，未計運費和稅。"],
    };
    let price = offer.price.map(|price| format!("{before}{price}{after}")).unwrap_or_default();
    Notice {
        title: offer.title.clone(),
        body: format!("{}{price}", if alert == Alert::Target { target } else { restock }),
    }
}
