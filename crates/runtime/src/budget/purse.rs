use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use errand_model::Usd;
use errand_net::Result;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::rules::{Cap, Grant, Pot, Standing, Want};
use super::{Budget, Ledger, today};
use crate::journal::AccountKey;

/// Nothing tells us when another process settles.
const LOOK_AGAIN_MS: std::ops::Range<u64> = 50..150;

/// One task's money. Every call that the task makes, a retry, a summary or a sub-task's too, is reserved here first.
pub(crate) struct Purse<'a> {
    ledger: &'a Ledger,
    user: Option<Arc<str>>,
    day_cap: Usd,
    pot: Mutex<Pot>,
    is_estimate: AtomicBool,
}

/// Money set aside for one call. Dropping it gives back what has not been `spent`.
pub(crate) struct Hold<'a> {
    purse: &'a Purse<'a>,
    account: AccountKey,
    pub worst: Usd,
    pub output_tokens: u64,
    spent: Usd,
}

impl<'a> Purse<'a> {
    pub fn new(ledger: &'a Ledger, user: Option<Arc<str>>, budget: Budget) -> Self {
        let pot = Mutex::new(Pot { cap: budget.task_usd, ..Pot::default() });
        Self { ledger, user, day_cap: budget.day_usd, pot, is_estimate: false.into() }
    }

    /// Whether any of what is spent is a guess.
    pub fn is_estimate(&self) -> bool {
        self.is_estimate.load(Ordering::Relaxed)
    }

    pub fn note_estimate(&self) {
        self.is_estimate.store(true, Ordering::Relaxed);
    }

    pub fn task_cap(&self) -> Usd {
        self.pot.lock().cap
    }

    pub fn spent(&self) -> Usd {
        self.pot.lock().spent
    }

    pub fn standing(&self) -> Standing {
        self.ledger.with(&self.account(), |day| Standing { task: *self.pot.lock(), day: day.under(self.day_cap) }).0
    }

    /// Sets aside the worst case of a call, on disk. It waits while other calls hold the money.
    pub async fn reserve(&'a self, want: Want) -> Result<Result<Hold<'a>, Cap>> {
        loop {
            let (account, released) = (self.account(), self.ledger.released.notified());
            let (grant, posted) = self.ledger.with(&account, |day| {
                let mut task = self.pot.lock();
                let grant = Standing { task: *task, day: day.under(self.day_cap) }.grant(want);
                if let Grant::Go { worst, .. } = grant {
                    task.held += worst;
                    day.ours.held += worst;
                }
                grant
            });
            match grant {
                Grant::Short(cap) => return Ok(Err(cap)),
                Grant::Wait => {
                    if timeout(Duration::from_millis(fastrand::u64(LOOK_AGAIN_MS)), released).await.is_err() {
                        self.ledger.read_others(&account).await?;
                    }
                }
                Grant::Go { worst, output_tokens } => {
                    let hold = Hold { purse: self, account, worst, output_tokens, spent: Usd::ZERO };
                    posted.await?;
                    self.ledger.read_others(&hold.account).await?;
                    if !self.ledger.with(&hold.account, |day| day.under(self.day_cap).is_overdrawn()).0 {
                        return Ok(Ok(hold));
                    }
                }
            }
        }
    }

    /// For a charge that nothing was set aside for.
    pub fn spend(&'a self, cost: Usd) {
        if !cost.is_zero() {
            Hold { purse: self, account: self.account(), worst: Usd::ZERO, output_tokens: 0, spent: cost }.settle(cost);
        }
    }

    fn account(&self) -> AccountKey {
        AccountKey { user: self.user.clone(), day: today() }
    }
}

impl Hold<'_> {
    pub fn settle(mut self, cost: Usd) {
        self.spent = cost;
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        let Purse { ledger, pot, .. } = self.purse;
        // The task's next record joins the same commit, or a later one.
        drop(ledger.with(&self.account, |day| {
            let mut task = pot.lock();
            (task.held, task.spent) = (task.held - self.worst, task.spent + self.spent);
            (day.ours.held, day.ours.spent) = (day.ours.held - self.worst, day.ours.spent + self.spent);
        }));
        ledger.released.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use errand_model::Quote;
    use futures_util::future::join_all;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::journal::{Change, Durability, Journal, Store};

    /// The most that its input can cost, the share of each limit that it uses, and how long it takes.
    type Call = (u64, u64, u64, u8);

    async fn make_calls(purse: &Purse<'_>, calls: &[Call], token_price: u64) {
        for &(input, input_percent, output_percent, pauses) in calls {
            let quote = Quote { input: Usd::from_picos(input), output_token: Usd::from_picos(token_price) };
            let Ok(hold) = purse
                .reserve(Want { quote, most_tokens: 1 << (4 + 4 * pauses), insists: input % 3 == 0 })
                .await
                .unwrap()
            else {
                return;
            };
            for _ in 0..pauses {
                tokio::task::yield_now().await;
            }
            let tokens = hold.output_tokens * output_percent.min(100) / 100;
            hold.settle(Usd::from_picos(input * input_percent.min(100) / 100 + tokens * token_price));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// Tasks in two runtimes share a day, and each task has several lines of calls at once.
        #[test]
        fn random_usage_never_passes_a_cap(
            tasks in prop::collection::vec(
                prop::collection::vec(prop::collection::vec((0..900u64, 0..150u64, 0..150u64, 0..4u8), 1..6), 1..4),
                1..7,
            ),
            (task_cap, day_cap, token_price) in (0..20_000u64, 0..40_000u64, 0..6u64),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let budget = Budget { task_usd: Usd::from_picos(task_cap), day_usd: Usd::from_picos(day_cap) };
            tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(async {
                let open = async || Arc::new(Journal::open(folder.path().into()).await.unwrap()) as Arc<dyn Store>;
                let (journals, observer) = ([open().await, open().await], open().await);
                let ledgers = journals.clone().map(Ledger::new);
                let spent = join_all(tasks.iter().zip(ledgers.iter().cycle()).map(async |(lines, ledger)| {
                    let purse = Purse::new(ledger, None, budget);
                    join_all(lines.iter().map(|calls| make_calls(&purse, calls, token_price))).await;
                    assert!(purse.spent() <= budget.task_usd && purse.pot.lock().held.is_zero());
                    purse.spent()
                }));
                let spent = spent.await.into_iter().fold(Usd::ZERO, |sum, spent| sum + spent);
                assert!(spent <= budget.day_usd);

                for journal in &journals {
                    let later = AccountKey { user: Some("a later write".into()), day: today() };
                    journal.write(Change::Spend(later, Default::default()), Durability::Committed).await.unwrap();
                }
                let stored = observer.others_balance(&AccountKey { user: None, day: today() }).await.unwrap();
                assert_eq!((stored.spent, stored.held), (spent, Usd::ZERO));
            });
        }
    }
}
