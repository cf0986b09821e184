use std::sync::{Arc, OnceLock};

use errand_guard::Find;
use errand_market::{Found, Market, Search};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Answer, Ending, FallbackReason, Guidance, Mode, Need, Output, Plan, Turn};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;

use crate::brief::Brief;
use crate::findings::Findings;
use crate::prose::Prose;
use crate::question::Question;
use crate::tools::{ask_user, fork};
use crate::{answer, guide, rules, tools};

/// For a task and its sub-tasks together. One more runs, with an order to finish.
const RETRIEVALS: u32 = 8;
const LAST_RETRIEVAL: &str =
    "That was the last search for this request, and any more will be refused. Finish now with shopping_summary.";
const FINISH_PROPERLY: &str =
    "The user sees offers only through shopping_summary. Call it now, with the ids of those that fit, best first.";

/// One question, and what the tools have found for it so far.
pub(crate) struct ShopTurn {
    pub asked: Brief,
    /// Once the user has been asked something.
    pub clarified: OnceLock<Brief>,
    pub mode: Mode,
    pub is_from_owner: bool,
    pub findings: Mutex<Findings>,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub(crate) struct Progress {
    pub retrievals: u32,
    pub has_forked: bool,
    /// The sub-tasks that have not searched for anything.
    pub unsearched: Vec<String>,
    pub has_asked: bool,
    pub reply: Option<String>,
    was_reminded: bool,
    /// The model has stopped, and rules finish the turn: from its beginning, or from the model's searches.
    handover: Option<Handover>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Handover {
    Afresh,
    WithOffers,
}

impl ShopTurn {
    pub fn brief(&self) -> &Brief {
        self.clarified.get().unwrap_or(&self.asked)
    }

    pub fn question(&self) -> &Question {
        &self.brief().question
    }

    pub fn market(&self) -> &Arc<Market> {
        &self.brief().market
    }

    pub fn is_led_by_model(&self) -> bool {
        self.mode == Mode::Model && self.progress.lock().handover.is_none()
    }

    /// A source that has failed is not waited for again in this turn.
    pub async fn search(&self, search: Search) -> Result<Found> {
        let failed = self.findings.lock().failures.clone();
        let found = self.market().search(search, failed).await?;
        let mut findings = self.findings.lock();
        found.failures.iter().for_each(|failure| findings.add_failure(failure.clone()));
        Ok(found)
    }

    pub fn count_retrieval(&self, name: &str) -> Result<Need> {
        if !tools::RETRIEVING.contains(&name) || !self.is_led_by_model() {
            return Ok(Need::Nothing);
        }
        self.check_retrievals_left()?;
        let mut progress = self.progress.lock();
        progress.retrievals += 1;
        Ok(if progress.retrievals > RETRIEVALS { Need::Reminder(LAST_RETRIEVAL.into()) } else { Need::Nothing })
    }

    pub fn check_retrievals_left(&self) -> Result<()> {
        let message = "This request has used all its searches, so this call did not run. Finish with what you have.";
        (self.progress.lock().retrievals <= RETRIEVALS)
            .then_some(())
            .ok_or_else(|| Error::new(ErrorCode::ToolQuotaSpent, message))
    }

    pub fn hand_over(&self, handover: Handover) -> Ending {
        self.progress.lock().handover = Some(handover);
        Ending::ByRules
    }
}

impl Turn for ShopTurn {
    fn admit(self: Arc<Self>, name: &str, args: &Value) -> Result<Need> {
        match name {
            ask_user::NAME => ask_user::admit(&self, tools::parse(args.clone())?),
            fork::NAME => fork::admit(&self, tools::parse(args.clone())?),
            _ => self.count_retrieval(name),
        }
    }

    fn hear(&self, answer: Option<String>) {
        self.progress.lock().reply = answer;
    }

    fn call(self: Arc<Self>, name: &str, args: Value) -> BoxFuture<'static, Result<Output>> {
        let name = name.to_owned();
        Box::pin(async move { tools::call(&self, &name, args).await })
    }

    fn guide(&self) -> Guidance {
        guide::next(self)
    }

    fn plan(&self) -> Plan {
        // Rules are asked only once the model is out of the turn.
        let handover =
            (self.mode == Mode::Model).then(|| *self.progress.lock().handover.get_or_insert(Handover::WithOffers));
        let findings = self.findings.lock();
        if handover == Some(Handover::WithOffers) { rules::sum_up(&findings) } else { rules::plan(self, &findings) }
    }

    fn finished(&self) -> Option<Answer> {
        self.findings.lock().summary.clone()
    }

    /// A model that lists offers in its own words misquotes some and invents others, so code answers in its place.
    fn conclude(&self, text: &str, has_called: bool) -> Ending {
        let (mut findings, question) = (self.findings.lock(), self.question());
        if !findings.shortlist().is_empty() {
            let was_reminded = std::mem::replace(&mut self.progress.lock().was_reminded, true);
            return if was_reminded {
                self.hand_over(Handover::WithOffers)
            } else {
                Ending::Remind(FINISH_PROPERLY.into())
            };
        }
        if findings.has_looked() {
            return Ending::Instead(answer::summary(self, &findings, &[]));
        }
        // Small models promise to search, and then do not.
        if question.wants_offers && (!has_called || question.readings.is_empty()) {
            findings.comparisons.clear();
            return self.hand_over(Handover::Afresh);
        }
        match answer::on_preferences(self.brief()) {
            Some(text) => Ending::Instead(text.into()),
            None if (Prose { turn: self, findings: &findings }).is_unfounded(text) => {
                Ending::Instead(answer::unfounded(question.language))
            }
            None => Ending::AsSaid,
        }
    }

    fn prose_rule(&self) -> Option<&dyn Find> {
        Some(self)
    }

    fn fallback(&self, reason: FallbackReason) -> Answer {
        answer::fallback(self, &self.findings.lock(), reason)
    }
}
