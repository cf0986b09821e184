//! One step's calls. The order of the guards is the order of this code:
//!
//! allow-list → arguments → tier and quotas → breaker → approval → journal → cancelled? → run (deadline, panic) → filter
//! → remove secrets → cut and spill → journal → our reminders

use std::sync::Arc;

use errand_guard::{FieldSecrets, Find, InstructionFilter, REDACTED, Secrets};
use errand_model::{Call, Model};
use errand_net::{Error, ErrorCode, Permit, Result};
use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::toolbox::{Body, Callable, parse_arguments};
use super::{Dispatch, Effect, Invocation, Output, Repeats};
use crate::context::Context;
use crate::journal::{Durability, Record};
use crate::run::{Brood, Recorder, Setting, catch_panic, elapsed_ms};
use crate::{Guard, Need, Tier, Turn};

/// A longer result is cleaned on another thread, since one thread may be running every task.
const IN_PLACE_BYTES: usize = 256 << 10;
const MAX_RESULT_BYTES: usize = 256 << 20;

pub(crate) struct Pipeline<'a> {
    pub setting: Setting<'a>,
    pub turn: Option<&'a Arc<dyn Turn>>,
    pub model: Option<&'a Arc<Model>>,
    pub is_in_subtask: bool,
    /// The tier in which the model asked for these calls.
    pub tier: Tier,
}

/// A call that has been through the gates.
struct Prepared<'a> {
    call: Call,
    args: Value,
    verdict: Result<(&'a Callable, Permit<'a>)>,
    need: Need,
}

struct Settled {
    returned: Record,
    error: Option<Error>,
    guards: Vec<Guard>,
}

impl<'a> Pipeline<'a> {
    /// Gives every call exactly one result, in the model's order, and returns the first call's error if there was
    /// one. It fails itself only if the journal does. The last result is left staged, to share the next commit.
    pub async fn run(&self, calls: Vec<Call>, recorder: &mut Recorder, repeats: &mut Repeats) -> Result<Option<Error>> {
        let (mut failure, mut repeat, mut reminders) = (None, None, Vec::new());
        // As it was when the model chose these calls.
        let has_read_outside = recorder.context.has_read_outside;
        let (mut calls, mut is_first) = (calls.into_iter().peekable(), true);
        while let Some(first) = calls.next() {
            if !std::mem::take(&mut is_first) {
                recorder.commit().await?;
            }
            let writes = self.writes(&first);
            let reads = std::iter::from_fn(|| calls.next_if(|next| !writes && !self.writes(next)));
            let mut batch: Vec<_> =
                [first].into_iter().chain(reads).map(|call| self.prepare(call, &recorder.context)).collect();

            for Prepared { call, args, verdict, need } in &mut batch {
                let Ok((tool, _)) = verdict else { continue };
                let mut approval = self.ask_host(tool, call, args).await;
                if approval.is_ok() && writes && has_read_outside && !tool.is_unattended {
                    approval = self.ask_person(call, args, recorder).await?;
                }
                match (approval, &*need, self.turn) {
                    (Err(refusal), ..) => *verdict = Err(refusal),
                    (_, Need::Reminder(text), _) => reminders.push(text.clone()),
                    (_, Need::Answer { question, options }, Some(turn)) => {
                        turn.hear(self.ask_user(call, question, options, recorder).await?);
                    }
                    _ => {}
                }
            }
            for Prepared { call, args, .. } in &batch {
                repeat = repeats.note(&call.name, args).or(repeat);
                recorder.stage(Record::Called {
                    call_id: call.id.clone(),
                    name: call.name.clone(),
                    args: args.clone(),
                });
            }
            // Not even a power cut may make us forget a write, or the model could be led to repeat it.
            recorder.commit_with(if writes { Durability::OnDisk } else { Durability::Committed }).await?;

            failure = failure.or(self.settle_all(batch, recorder).await?);
        }
        if repeat.is_some() {
            recorder.note_guard(Guard::Repeats, None);
        }
        // As one message, since some chat templates insist that the roles take turns.
        reminders.extend(repeat);
        if !reminders.is_empty() {
            recorder.stage(Record::Reminded { text: reminders.join(" ") });
        }
        Ok(failure)
    }

    /// Runs the calls side by side, and records their results in order. Returns the first error among them.
    async fn settle_all(&self, batch: Vec<Prepared<'a>>, recorder: &mut Recorder) -> Result<Option<Error>> {
        let forks = self.model.filter(|_| batch.iter().any(|it| matches!(it.need, Need::Subtasks(_))));
        let with_brood = |model: &Arc<Model>| {
            let (trunk, relayed) = recorder.trunk();
            (Brood::new(self.setting, model.clone(), self.tier, trunk), relayed)
        };
        let (brood, mut relayed) = forks.map(with_brood).unzip();
        let mut running: FuturesOrdered<_> = batch.into_iter().map(|it| self.settle(it, brood.as_ref())).collect();
        let mut failure = None;
        loop {
            tokio::select! {
                biased;
                Some(records) = async { relayed.as_mut()?.recv().await } => recorder.store_relayed(records).await?,
                settled = running.next() => {
                    let Some((call_id, Settled { returned, error, guards })) = settled else { return Ok(failure) };
                    failure = failure.or(error);
                    guards.into_iter().for_each(|guard| recorder.note_guard(guard, Some(&call_id)));
                    recorder.stage(returned);
                    if !running.is_empty() {
                        recorder.commit().await?;
                    }
                }
            }
        }
    }

    fn writes(&self, call: &Call) -> bool {
        self.setting.outfit.toolbox.allow(&call.name).is_ok_and(|tool| tool.effect == Effect::Write)
    }

    /// The gates before the journal.
    fn prepare(&self, call: Call, context: &Context) -> Prepared<'a> {
        let mut parsed = parse_arguments(&call.arguments);
        // Escapes may have hidden a secret from the check of the arguments' text.
        parsed.iter_mut().filter(|_| call.arguments.contains("\\u")).for_each(|args| _ = Secrets.clean_json(args));
        let allowed = self.setting.outfit.toolbox.allow(&call.name).inspect_err(|_| {
            tracing::warn!(
                thread = self.setting.task.thread_id(),
                tool = format!("{:.64}", call.name),
                "refused an unknown tool"
            );
        });
        let mut need = Need::Nothing;
        let verdict = allowed.and_then(|tool| {
            if self.is_in_subtask && tool.effect == Effect::Write {
                return Err(Error::new(ErrorCode::ToolRefused, "A sub-task may only read. This call did not run."));
            }
            let args = parsed.as_mut().map_err(|error| error.clone())?;
            tool.validate(args)?;
            // The id becomes a file's name, so it must be one that we gave to this very thread.
            if matches!(tool.body, Body::Pager) && !args["id"].as_str().is_some_and(|id| context.has_spill(id)) {
                return Err(Error::new(ErrorCode::InvalidArguments, "No result in this thread was cut under that id."));
            }
            // Saving the marker would destroy the value that it stands for.
            if tool.effect == Effect::Write && args.to_string().contains(REDACTED) {
                let message = format!("The arguments hold a secret, or {REDACTED} in its place. Leave that part out.");
                return Err(Error::new(ErrorCode::InvalidArguments, message));
            }
            if tool.is_costly && self.tier == Tier::Minimal && self.model.is_some() {
                let message = "The budget is nearly spent, so this tool was not run. Finish with what you have.";
                return Err(Error::new(ErrorCode::ToolTooCostly, message));
            }
            if let (Body::Toolkit, Some(turn)) = (&tool.body, self.turn) {
                need = turn.clone().admit(&call.name, args)?;
            }
            if self.is_in_subtask && matches!(need, Need::Answer { .. } | Need::Subtasks(_)) {
                return Err(Error::new(ErrorCode::ToolRefused, "A sub-task can neither ask the user nor fork."));
            }
            Ok((tool, tool.breaker.admit(Instant::now().into_std())?))
        });
        Prepared { args: parsed.unwrap_or_else(|_| call.arguments.as_str().into()), call, verdict, need }
    }

    /// Runs the call if it passed the gates, and makes what came of it fit for the model to read.
    async fn settle(
        &self,
        Prepared { call, args, verdict, need }: Prepared<'a>,
        brood: Option<&Brood<'a>>,
    ) -> (String, Settled) {
        let (started, ran) = (Instant::now(), verdict.as_ref().ok().map(|(tool, _)| *tool));
        let outcome = async {
            let (tool, permit) = verdict?;
            let outcome = match (need, brood) {
                (Need::Subtasks(subtasks), Some(brood)) => brood.fork(&call.id, subtasks).await,
                _ => self.execute(tool, &call, args).await,
            };
            if !self.setting.stop.is_cancelled() {
                permit.settle(&outcome, Instant::now().into_std());
            }
            outcome.and_then(within_limit)
        };
        let (Output { text, mut memo }, error) = match outcome.await {
            Ok(output) => (output, None),
            Err(error) => (Record::error_text(&error).into(), Some(error)),
        };
        let (ms, code) = (elapsed_ms(started), error.as_ref().map(|error| error.code));
        tracing::debug!(thread = self.setting.task.thread_id(), tool = call.name, ?code, ms, "a call returned");

        // A refusal or a timeout is in our own words. Even a trusted tool's error may quote a stranger.
        let is_ours = matches!(
            code,
            Some(ErrorCode::ToolTimeout | ErrorCode::ToolAborted | ErrorCode::ToolAbortedBeforeDispatch)
        );
        let trusted = is_ours || ran.is_none_or(|tool| tool.is_trusted && code.is_none());
        let is_filtered = self.setting.shared.filters_instructions && !trusted;
        let (text, mut guards) = cleaned(text, is_filtered).await;
        guards.extend(code.and_then(guard_behind));
        memo.iter_mut().for_each(|memo| _ = FieldSecrets.clean_json(memo));
        let (text, spill) = self.setting.shared.spills.cut(text).await;
        let memo = memo.map(Into::into);
        let returned = Record::Returned { call_id: call.id.clone(), text, code, ms, memo, spill, trusted };
        (call.id, Settled { returned, error, guards })
    }

    async fn execute(&self, tool: &Callable, call: &Call, args: Value) -> Result<Output> {
        if self.setting.stop.is_cancelled() {
            return Err(never_ran());
        }
        let dispatch = Arc::new(Dispatch::new(self.setting.stop.clone()));
        let body = catch_panic(ErrorCode::ToolFailed, async {
            match (&tool.body, self.turn) {
                (Body::Host(execute), _) => {
                    let (call_id, thread, scope) =
                        (call.id.clone(), self.setting.task.order.thread.clone(), self.setting.scope.clone());
                    execute(Invocation { args, call_id, thread, scope, dispatch: dispatch.clone() }).await
                }
                (Body::Pager, _) => {
                    let (id, offset) =
                        (args["id"].as_str().unwrap_or_default(), args["offset"].as_f64().unwrap_or(0.0));
                    self.setting.shared.spills.page(id.into(), offset as u64).await.map(Into::into)
                }
                (Body::Toolkit, Some(turn)) => turn.clone().call(&call.name, args).await,
                (Body::Toolkit, None) => unreachable!("a toolkit's tools come with its turn"),
            }
        });
        let given_up = |code, why: &str| match dispatch.withdraw() {
            true => Error::new(code, format!("{why} The tool had not started.")),
            false => Error::new(code, format!("{why} The tool may still be running, and may have had an effect.")),
        };
        tokio::select! {
            // A result that is already there wins, so finished work is never reported as lost. A cancellation wins
            // over a deadline.
            biased;
            outcome = body => outcome,
            () = self.setting.stop.cancelled() => {
                Err(if dispatch.withdraw() { never_ran() } else { given_up(ErrorCode::ToolAborted, "The task stopped.") })
            }
            () = sleep(tool.timeout) => {
                Err(given_up(ErrorCode::ToolTimeout, &format!("No result after {} ms.", tool.timeout.as_millis())))
            }
        }
    }
}

fn within_limit(output: Output) -> Result<Output> {
    let too_long = || Error::new(ErrorCode::ToolFailed, "The tool ran, but its result is over 256 MB.");
    (output.text.len() <= MAX_RESULT_BYTES).then_some(output).ok_or_else(too_long)
}

pub(super) fn never_ran() -> Error {
    Error::new(ErrorCode::ToolAbortedBeforeDispatch, "The task stopped. This call did not run.")
}

/// Also returns the guards that changed it.
async fn cleaned(mut text: String, is_filtered: bool) -> (String, Vec<Guard>) {
    let is_short = text.len() <= IN_PLACE_BYTES;
    let clean = move || {
        let had_instruction = is_filtered && InstructionFilter.clean(&mut text);
        let guards = [had_instruction.then_some(Guard::Filter), Secrets.clean(&mut text).then_some(Guard::Secrets)];
        (text, guards.into_iter().flatten().collect())
    };
    if is_short {
        return clean();
    }
    tokio::task::spawn_blocking(clean).await.expect("a guard that fails must fail the task")
}

fn guard_behind(code: ErrorCode) -> Option<Guard> {
    Some(match code {
        ErrorCode::UnknownTool => Guard::AllowList,
        ErrorCode::InvalidArguments => Guard::Arguments,
        ErrorCode::ToolTooCostly => Guard::Tier,
        ErrorCode::ToolQuotaSpent => Guard::Quota,
        ErrorCode::ToolRefused => Guard::Host,
        ErrorCode::ApprovalRequired | ErrorCode::ApprovalDenied => Guard::Approval,
        ErrorCode::CircuitOpen => Guard::Breaker,
        ErrorCode::ToolTimeout => Guard::Deadline,
        _ => return None,
    })
}
