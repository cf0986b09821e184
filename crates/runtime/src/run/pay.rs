//! Applies the budget's decisions to a run: the tier, and the price of each call.

use std::time::SystemTime;

use errand_model::{CostSource, Draft, Message, Model, Prompt, Tariff, Usage};
use errand_net::Result;

use super::ask::stopped;
use super::{Halt, Run, Setting};
use crate::Tier;
use crate::budget::{Cap, Hold, Want};
use crate::context::{tokens_in, tokens_of};
use crate::journal::{Change, Durability, Record, Step};

/// A limit that the window makes smaller than this is more likely a wrong estimate than a full window.
const LEAST_ROOM: u64 = 1024;
const QUOTED_CHARS: usize = 60;

/// One attempt at a call, from its reservation to its settlement.
pub(super) struct Payment<'a> {
    /// Absent for a free model.
    pub hold: Option<Hold<'a>>,
    /// Whether it was the budget, and not the model, that set the limit on output.
    pub is_rationed: bool,
    at: SystemTime,
    input_estimate: u64,
}

impl<'a> Run<'a> {
    /// Brings the tier up to date with what has been spent. At the last one, no call may follow.
    pub(super) async fn follow_tier(&mut self, model: &Model) -> Result<(), Halt> {
        if !self.is_metered(model).await? {
            return Ok(());
        }
        let standing = self.setting.purse.standing();
        self.lower_tier(standing.tier());
        if self.tier == Tier::Fallback { Err(Halt::Unpaid(standing.nearer_cap())) } else { Ok(()) }
    }

    pub(super) fn lower_tier(&mut self, tier: Tier) {
        if tier > self.tier {
            self.tier = tier;
            *self.setting.shared.counters.lock().tier_changes.entry(tier).or_default() +=
                u64::from(!self.recorder.is_for_subtask());
            self.recorder.stage(Record::TierChanged { tier, remaining_usd: self.setting.purse.standing().remaining() });
        }
    }

    /// Another model starts a new prefix, so the thread is told to it afresh.
    pub(super) async fn change_to_lite_model(&mut self) -> Result<()> {
        let lite = self.model.as_ref().and_then(|model| model.lite.clone());
        if let Some(lite) = lite.filter(|_| self.tier >= Tier::Lite) {
            let records = self.recorder.records().await?;
            self.recorder.context = self.setting.outfit.context_for(Some(&lite));
            self.recorder.context.load(&records);
            (self.window, self.model, self.charges) = (lite.window(), Some(lite), None);
        }
        Ok(())
    }

    /// The hint stays in the history, so it says which turn it is for.
    fn hint_to_wrap_up(&mut self) {
        if self.tier != Tier::Minimal || std::mem::replace(&mut self.has_hinted, true) {
            return;
        }
        let (turn, start) =
            (self.recorder.turn, self.recorder.query.trim().chars().take(QUOTED_CHARS).collect::<String>());
        let costly = self.setting.outfit.toolbox.costly_names().join(", ");
        let costly = if costly.is_empty() { costly } else { format!(" These tools will be refused: {costly}.") };
        let text = format!(
            "The budget for turn {turn}, the request that begins {start:?}, is nearly spent. Wrap up now, and answer \
             with what you have.{costly} This holds for that turn only, and not for later requests."
        );
        self.recorder.stage(Record::Reminded { text });
    }

    /// Sets the tier and reserves a call: of the thread, or of an `aside` that is no part of it.
    pub(super) async fn prepare_to_pay(
        &mut self,
        model: &Model,
        aside: Option<&Prompt>,
        insists: bool,
    ) -> Result<Payment<'a>, Halt> {
        loop {
            self.follow_tier(model).await?;
            if aside.is_none() {
                self.hint_to_wrap_up();
            }
            let payment = self.reserve(model, aside, insists).await?;
            // Others may have spent while it waited, and it is in reserving that we learn of other processes.
            if payment.hold.is_none() || self.setting.purse.standing().tier() <= self.tier {
                return Ok(payment);
            }
        }
    }

    /// It also commits what is staged, in one write with the reservation.
    async fn reserve(&mut self, model: &Model, aside: Option<&Prompt>, insists: bool) -> Result<Payment<'a>, Halt> {
        let input_estimate = aside.map_or_else(|| self.recorder.context.tokens(), |it| tokens_in(&it.text())) as u64;
        let payment = Payment { hold: None, is_rationed: false, at: SystemTime::now(), input_estimate };
        if !self.is_metered(model).await? {
            self.recorder.commit().await?;
            return Ok(payment);
        }
        let most_input = aside.map_or_else(|| self.recorder.context.most_tokens(), |aside| aside.most_tokens(None));
        let quote = model.tariff().await.quote(most_input, payment.at);
        // Some servers refuse a limit that would not fit in the window.
        let room = (model.window() as u64).saturating_sub(input_estimate + input_estimate / 8).max(LEAST_ROOM);
        let most_output = model.most_output_tokens().min(room);
        // Such a reservation writes nothing, and it is in writing that we learn what other processes have spent.
        if quote.input.is_zero() && quote.output_token.is_zero() {
            self.recorder.commit().await?;
        }
        let Setting { stop, purse, .. } = self.setting;
        let reserving = stop.run_until_cancelled(purse.reserve(Want { quote, most_tokens: most_output, insists }));
        let (committed, reserved) = tokio::join!(self.recorder.commit(), reserving);
        committed?;
        let hold = reserved.ok_or_else(stopped)??.map_err(Halt::Unpaid)?;
        Ok(Payment { is_rationed: hold.output_tokens < most_output, hold: Some(hold), ..payment })
    }

    /// Charges for whatever came of the attempt. What the provider did not count is estimated, and never taken as free.
    pub(super) async fn settle(&mut self, model: &Model, payment: Payment<'_>, draft: &Draft) -> Step {
        if !draft.is_billable {
            return Step::default();
        }
        let mut usage = draft.usage.unwrap_or(Usage { input_tokens: payment.input_estimate, ..Usage::default() });
        if !draft.is_counted {
            let seen = tokens_of(Message::Assistant(&draft.reply)) + draft.pending_bytes.div_ceil(3);
            usage.output_tokens = usage.output_tokens.max(seen as u64);
        }
        let tariff = model.tariff().await;
        let (cost_usd, source) = match (draft.cost, &payment.hold) {
            (Some(reported), _) => (reported, CostSource::Provider),
            // A proxy that charges has not lived to say how much.
            (None, _) if !draft.is_counted && self.charges == Some(true) => {
                (Tariff::cautious().cost(&usage, payment.at), CostSource::Default)
            }
            (None, Some(hold)) if !draft.is_counted => {
                (tariff.cost(&usage, payment.at).min(hold.worst), tariff.source())
            }
            (None, _) => (tariff.cost(&usage, payment.at), tariff.source()),
        };
        match payment.hold {
            Some(hold) => hold.settle(cost_usd),
            None if cost_usd.is_zero() => {}
            None => {
                self.setting.purse.spend(cost_usd);
                self.charges = Some(true);
                drop(self.setting.shared.store.write(Change::ChargingModel(model.identity()), Durability::Committed));
            }
        }
        let is_guess = source == CostSource::Default || (!draft.is_counted && source != CostSource::Provider);
        if is_guess && !cost_usd.is_zero() {
            self.setting.purse.note_estimate();
        }
        Step {
            usage: Some(usage),
            cost_usd,
            cost_source: Some(source),
            estimated: !draft.is_counted,
            ..Step::default()
        }
    }

    /// Whether the day had too little left for this task to begin with.
    pub(super) fn found_day_spent(&self, cap: Cap) -> bool {
        cap == Cap::Day && self.setting.purse.spent().is_zero()
    }

    /// A free model is under no budget, so it still works when the day's money has gone. But a proxy on this computer
    /// looks like one, until it has reported a cost.
    async fn is_metered(&mut self, model: &Model) -> Result<bool> {
        if !model.tariff().await.is_free() {
            return Ok(true);
        }
        if self.charges.is_none() {
            self.charges = Some(self.setting.shared.store.has_charged(&model.identity()).await?);
        }
        Ok(self.charges == Some(true))
    }
}
