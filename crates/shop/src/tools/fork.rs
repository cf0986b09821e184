use std::sync::Arc;

use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Answer, Ending, FallbackReason, Guidance, Need, Output, Plan, Subtask, ToolDefinition, Turn};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Ids, ask_user, define, parse, shopping_summary, view};
use crate::memo;
use crate::registry::Registered;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "fork";
const OFFERS_REPORTED: usize = 4;
const WORDS_REPORTED_CHARS: usize = 400;

pub(super) fn definition() -> ToolDefinition {
    let task = json!({ "type": "string", "minLength": 1, "maxLength": 500 });
    let properties = json!({ "tasks": { "type": "array", "items": task, "minItems": 1, "maxItems": 5 } });
    let description = "Only for several different products or shops: search them at once, one task for each.";
    ToolDefinition { costly: Some(true), ..define(NAME, description, properties, &["tasks"]) }
}

#[derive(Deserialize)]
pub(crate) struct Args {
    tasks: Vec<String>,
}

pub(crate) fn admit(turn: &Arc<ShopTurn>, Args { tasks }: Args) -> Result<Need> {
    turn.check_retrievals_left()?;
    turn.progress.lock().has_forked = true;
    turn.progress.lock().unsearched.extend(tasks.iter().cloned());
    let subtask = |task| Subtask {
        query: format!(
            "{task}\n\n[This is one part of a larger request. Search for it alone, then call shopping_summary.]"
        ),
        turn: Arc::new(Part { whole: turn.clone(), task, held: Mutex::default(), report: Mutex::default() }),
    };
    Ok(Need::Subtasks(tasks.into_iter().map(subtask).collect()))
}

/// A sub-task's turn. Its tools are the whole turn's, with the same registry and limits, but it shows the user nothing.
struct Part {
    whole: Arc<ShopTurn>,
    task: String,
    /// From its latest call that gave any.
    held: Mutex<Vec<Registered>>,
    report: Mutex<Option<Answer>>,
}

impl Part {
    fn report_of(&self, offers: &[Registered], words: &str) -> Answer {
        let findings = self.whole.findings.lock();
        let views: Vec<_> = offers.iter().take(OFFERS_REPORTED).map(|it| view(it, &findings)).collect();
        let mut report = json!({ "products": views });
        if !words.is_empty() {
            report["said"] = format!("{words:.WORDS_REPORTED_CHARS$}").into();
        }
        report.to_string().into()
    }
}

impl Turn for Part {
    fn admit(self: Arc<Self>, name: &str, _: &Value) -> Result<Need> {
        if [NAME, ask_user::NAME].contains(&name) {
            return Err(Error::new(
                ErrorCode::ToolRefused,
                format!("A sub-task cannot call {name}. Do the search yourself."),
            ));
        }
        self.whole.count_retrieval(name)
    }

    fn call(self: Arc<Self>, name: &str, args: Value) -> BoxFuture<'static, Result<Output>> {
        let name = name.to_owned();
        Box::pin(async move {
            if name == shopping_summary::NAME {
                let offers = self.whole.findings.lock().registry.get_all(&parse::<Ids>(args)?.ids)?;
                *self.report.lock() = Some(self.report_of(&offers, ""));
                return Ok("Reported.".to_owned().into());
            }
            let output = super::call(&self.whole, &name, args).await?;
            self.whole.progress.lock().unsearched.retain(|task| *task != self.task);
            if let Some(offers) = output.memo.as_ref().map(memo::offers_in).filter(|offers| !offers.is_empty()) {
                *self.held.lock() = offers;
            }
            Ok(output)
        })
    }

    /// A sub-task meets a small model only as its parent's lite model, and then reports what it holds.
    fn guide(&self) -> Guidance {
        Guidance::ByRules
    }

    fn plan(&self) -> Plan {
        let ids: Vec<_> = self.held.lock().iter().map(Registered::id).take(OFFERS_REPORTED).collect();
        Plan::Call { name: shopping_summary::NAME, args: json!({ "ids": ids }) }
    }

    fn finished(&self) -> Option<Answer> {
        self.report.lock().clone()
    }

    fn conclude(&self, text: &str, _: bool) -> Ending {
        Ending::Instead(self.report_of(&self.held.lock(), text))
    }

    fn fallback(&self, _: FallbackReason) -> Answer {
        self.report_of(&self.held.lock(), "")
    }
}
