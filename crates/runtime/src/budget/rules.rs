//! The tier, and what a call may cost. These only decide: the loop applies the decision.

use errand_model::{Quote, Usd};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// OpenAI refuses a lower limit, and no reply would fit in one.
const FEWEST_TOKENS: u64 = 16;

/// A call waits for other calls' money only if what is free would pay for a shorter reply than this.
const ROOMY_TOKENS: u64 = 2048;

/// How thrifty a task is, by the share of its budget that is left. It only goes down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    #[default]
    Main,
    Lite,
    Minimal,
    Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cap {
    Task,
    Day,
}

/// Money under a cap. What is `held` is the worst case of the calls in flight.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pot {
    pub cap: Usd,
    pub spent: Usd,
    pub held: Usd,
}

impl Pot {
    fn left(self) -> Usd {
        self.cap - self.spent
    }

    fn free(self) -> Usd {
        self.left() - self.held
    }

    pub fn is_overdrawn(self) -> bool {
        self.held > self.left()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(super) task: Pot,
    pub(super) day: Pot,
}

/// A call to be paid for.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    pub quote: Quote,
    pub most_tokens: u64,
    /// Whether to wait for all that the budget allows, since less has proved too little.
    pub insists: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Grant {
    Go {
        worst: Usd,
        output_tokens: u64,
    },
    /// Calls in flight hold the money, and will most likely not use it all.
    Wait,
    Short(Cap),
}

impl Standing {
    pub fn remaining(self) -> Usd {
        self.task.left().min(self.day.left())
    }

    pub fn nearer_cap(self) -> Cap {
        if self.day.left() <= self.task.left() { Cap::Day } else { Cap::Task }
    }

    /// By settled spend, against the smaller of the task's budget and what the day has had for it.
    pub fn tier(self) -> Tier {
        let [left, budget] = [self.remaining(), self.remaining() + self.task.spent].map(|it| u128::from(it.picos()));
        match left * 100 {
            share if share > budget * 50 => Tier::Main,
            share if share > budget * 20 => Tier::Lite,
            share if share >= budget * 5 && left > 0 => Tier::Minimal,
            _ => Tier::Fallback,
        }
    }

    pub(super) fn grant(self, Want { quote, most_tokens, insists }: Want) -> Grant {
        let tokens_for = |money: Usd| (money - quote.input).buys(quote.output_token).min(most_tokens);
        let allowed = tokens_for(self.remaining());
        if quote.input > self.remaining() || allowed < FEWEST_TOKENS.min(most_tokens) {
            return Grant::Short(self.nearer_cap());
        }
        // Beside other calls it takes at most half of what is free, so that a few long tasks cannot hold the whole day.
        let free = self.task.free().min(self.day.free());
        let share = tokens_for(self.task.free().min(Usd::from_picos(self.day.free().picos() / 2)));
        let is_alone = self.day.held.is_zero();
        let output_tokens = if insists || is_alone { allowed } else { share.max(ROOMY_TOKENS).min(allowed) };
        let worst = quote.input + quote.output_token.times(output_tokens);
        if worst > free { Grant::Wait } else { Grant::Go { worst, output_tokens } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tier_starts_at_its_exact_share_of_the_smaller_budget() {
        let pot = |cap, spent| Pot { cap: Usd::from_picos(cap), spent: Usd::from_picos(spent), held: Usd::MAX };
        for (spent, tier) in [
            (499, Tier::Main),
            (500, Tier::Lite),
            (799, Tier::Lite),
            (800, Tier::Minimal),
            (950, Tier::Minimal),
            (951, Tier::Fallback),
            (2000, Tier::Fallback),
        ] {
            assert_eq!(Standing { task: pot(1000, spent), day: pot(9000, spent) }.tier(), tier);
            assert_eq!(Standing { task: pot(5000, spent), day: pot(9000, 8000 + spent) }.tier(), tier);
        }
        assert_eq!(Standing { task: pot(1000, 0), day: pot(0, 0) }.tier(), Tier::Fallback);
    }
}
