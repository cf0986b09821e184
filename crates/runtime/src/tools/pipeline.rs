//! One step's calls. The order of the guards is the order of this code:
//!
//! allow-list → arguments → journal → cancelled? → run (deadline, panic) → journal

use std::sync::Arc;

use errand_model::Call;
use errand_net::{Error, ErrorCode, Result};
use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::toolbox::Callable;
use super::{Effect, Invocation, Output, Toolbox};
use crate::journal::Record;
use crate::run::{Recorder, catch_panic, elapsed_ms};
use crate::{ThreadKey, Turn};

pub(crate) struct Pipeline<'a> {
    pub toolbox: &'a Toolbox,
    pub turn: Option<&'a Arc<dyn Turn>>,
    pub thread: &'a ThreadKey,
    pub stop: &'a CancellationToken,
}

/// A call that has been through the gates.
struct Prepared<'a> {
    call: Call,
    args: Value,
    verdict: Result<&'a Callable>,
}

impl<'a> Pipeline<'a> {
    /// Gives every call exactly one result, in the model's order, and returns the first call's error if there
    /// was one. It fails itself only if the journal does.
    pub async fn run(&self, calls: Vec<Call>, recorder: &mut Recorder) -> Result<Option<Error>> {
        let mut failure = None;
        let mut calls = calls.into_iter().map(|call| self.prepare(call)).peekable();
        while let Some(first) = calls.next() {
            let mut batch = vec![first];
            while !batch[0].writes()
                && let Some(read) = calls.next_if(|next| !next.writes())
            {
                batch.push(read);
            }
            for Prepared { call, args, .. } in &batch {
                recorder.stage(Record::Called {
                    call_id: call.id.clone(),
                    name: call.name.clone(),
                    args: args.clone(),
                });
            }
            recorder.commit().await?;

            let mut running: FuturesOrdered<_> = batch.into_iter().map(|prepared| self.settle(prepared)).collect();
            while let Some((call_id, outcome, ms)) = running.next().await {
                recorder.stage(match outcome {
                    Ok(Output { text, memo }) => Record::Returned { call_id, text, code: None, ms, memo },
                    Err(error) => {
                        let record = Record::tool_error(call_id, &error, ms);
                        failure.get_or_insert(error);
                        record
                    }
                });
                recorder.commit().await?;
            }
        }
        Ok(failure)
    }

    /// The gates before the journal.
    fn prepare(&self, call: Call) -> Prepared<'a> {
        // A tool with no parameters is often called with no text at all.
        let parsed =
            if call.arguments.trim().is_empty() { Ok(json!({})) } else { serde_json::from_str(&call.arguments) };
        let verdict = self.toolbox.allow(&call.name).and_then(|tool| {
            let args = parsed.as_ref().map_err(|error| {
                Error::new(ErrorCode::InvalidArguments, "The arguments are not valid JSON.").caused_by(error)
            })?;
            tool.validate(args)?;
            Ok(tool)
        });
        Prepared { args: parsed.unwrap_or_else(|_| call.arguments.as_str().into()), call, verdict }
    }

    /// Runs the call if it passed the gates. Returns its id, what came of it and the milliseconds that it took.
    async fn settle(&self, Prepared { call, args, verdict }: Prepared<'a>) -> (String, Result<Output>, u64) {
        let started = Instant::now();
        let outcome = match verdict {
            Ok(tool) => self.execute(tool, &call, args).await,
            Err(refusal) => Err(refusal),
        };
        (call.id, outcome, elapsed_ms(started))
    }

    async fn execute(&self, tool: &Callable, call: &Call, args: Value) -> Result<Output> {
        if self.stop.is_cancelled() {
            return Err(Error::new(ErrorCode::ToolAbortedBeforeDispatch, "The task stopped. This call did not run."));
        }
        let body = catch_panic(ErrorCode::ToolFailed, async {
            match (&tool.execute, self.turn) {
                (Some(execute), _) => {
                    execute(Invocation { args, call_id: call.id.clone(), thread: self.thread.clone() }).await
                }
                (None, Some(turn)) => turn.clone().call(&call.name, args).await,
                (None, None) => unreachable!("a toolkit's tools come with its turn"),
            }
        });
        tokio::select! {
            // A result that is already there wins, so finished work is never reported as lost.
            biased;
            outcome = timeout(tool.timeout, body) => outcome.unwrap_or_else(|_| {
                let message = format!("No result after {} ms. The tool may still be running.", tool.timeout.as_millis());
                Err(Error::new(ErrorCode::ToolTimeout, message))
            }),
            () = self.stop.cancelled() => {
                Err(Error::new(ErrorCode::ToolAborted, "The task stopped during this call. It may have had an effect."))
            }
        }
    }
}

impl Prepared<'_> {
    fn writes(&self) -> bool {
        self.verdict.as_ref().is_ok_and(|tool| tool.effect == Effect::Write)
    }
}
