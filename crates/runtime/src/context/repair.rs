use errand_net::{Error, ErrorCode};

use crate::journal::Record;

/// A dead task may have streamed events that are on no record, and no later event may take their numbers.
pub(crate) const UNRECORDED_SEQS: u64 = 1_000_000;

/// The records that close a thread whose last task never ended, or left calls unanswered. Nothing is run again.
pub(crate) fn repairs<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<Record> {
    let mut is_running = false;
    // Each unanswered call's id, and whether it may have started.
    let mut open: Vec<(&str, bool)> = Vec::new();
    for record in records {
        match record {
            Record::Queued { .. } | Record::Asked { .. } | Record::Lost { .. } => is_running = true,
            Record::Replied { reply, .. } => open.extend(reply.calls.iter().map(|call| (call.id.as_str(), false))),
            Record::Called { call_id, .. } => open.iter_mut().filter(|it| it.0 == call_id).for_each(|it| it.1 = true),
            Record::Returned { call_id, .. } => open.retain(|it| it.0 != call_id),
            other => is_running &= !other.is_ending(),
        }
    }
    let results = open.into_iter().map(|(call_id, started)| {
        let error = match started {
            true => Error::new(ErrorCode::ToolOutcomeUnknown, "Errand stopped during this call. It may have run."),
            false => Error::new(ErrorCode::ToolNotStarted, "Errand stopped before this call. It did not run."),
        };
        let text = Record::error_text(&error);
        Record::Returned {
            call_id: call_id.into(),
            text,
            code: Some(error.code),
            ms: 0,
            memo: None,
            spill: None,
            trusted: true,
        }
    });
    results.chain(is_running.then(|| Record::Failed(interrupted()))).collect()
}

pub(crate) fn interrupted() -> Error {
    Error::new(ErrorCode::Interrupted, "Errand stopped before this task ended.")
}

#[cfg(test)]
mod tests {
    use errand_model::{Call, Reply};

    use super::*;

    #[test]
    fn each_open_call_gets_one_result_and_a_second_repair_adds_nothing() {
        let calls = ["a", "b", "c"].map(|id| Call { id: id.into(), ..Call::default() }).into();
        let called = |id: &str| Record::Called { call_id: id.into(), name: "t".into(), args: ().into() };
        let mut records = vec![
            Record::asked("q".into()),
            Record::Replied { reply: Reply { calls, ..Reply::default() }, step: None, shown: None, deltas: Vec::new() },
            called("a"),
            Record::Returned {
                call_id: "a".into(),
                text: "ok".into(),
                code: None,
                ms: 1,
                memo: None,
                spill: None,
                trusted: true,
            },
            called("b"),
        ];
        let added = repairs(records.iter());
        let codes = added.iter().map(|record| match record {
            Record::Returned { call_id, code, .. } => format!("{call_id} {}", code.unwrap()),
            Record::Failed(error) => error.code.to_string(),
            other => panic!("{other:?}"),
        });
        assert_eq!(codes.collect::<Vec<_>>(), ["b TOOL_OUTCOME_UNKNOWN", "c TOOL_NOT_STARTED", "INTERRUPTED"]);
        records.extend(added);
        assert_eq!(repairs(records.iter()), []);
    }
}
