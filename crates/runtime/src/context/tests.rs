use errand_model::{Call, Message, Reply};
use errand_net::{Error, ErrorCode};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::size::{prune, split_at_tokens, tokens_in};
use super::view::Narrator;
use super::{Pruned, repairs};
use crate::journal::{Compaction, Record};

/// Turns of steps of calls. Each number is the length of a call's result.
fn threads() -> impl Strategy<Value = Vec<Record>> {
    use prop::collection::vec;
    vec(vec(vec(0..12_000usize, 0..4), 0..4), 1..5).prop_map(|turns| {
        let mut records = Vec::new();
        for (turn, steps) in turns.into_iter().enumerate() {
            records.push(Record::asked(format!("question {turn}")));
            for results in steps {
                let ids: Vec<_> = (0..results.len()).map(|index| format!("{}-{index}", records.len())).collect();
                let calls = ids.iter().map(|id| Call { id: id.clone(), ..Call::default() }).collect();
                records.push(Record::Replied {
                    reply: Reply { calls, ..Reply::default() },
                    step: None,
                    shown: None,
                    deltas: Vec::new(),
                });
                records.extend(ids.iter().map(|id| Record::Called {
                    call_id: id.clone(),
                    name: "t".into(),
                    args: ().into(),
                }));
                for (call_id, length) in ids.into_iter().zip(results) {
                    records.push(Record::Returned {
                        call_id,
                        text: "价".repeat(length),
                        code: None,
                        ms: 0,
                        memo: None,
                        spill: None,
                        trusted: false,
                    });
                }
            }
            records.push(Record::Failed(Error::new(ErrorCode::Cancelled, "")));
        }
        records
    })
}

/// Checks what every provider checks: each call is answered once, in order, before anything else is said.
fn users_words(records: &[Record], plan: &Compaction) -> Vec<String> {
    let (mut open, mut words) = (Vec::<String>::new(), Vec::new());
    Narrator::default().tell_all(records, plan, records.len(), |_, message| match message {
        Message::Tool { call_id, .. } => assert_eq!(open.remove(0), call_id),
        _ if !open.is_empty() => panic!("{open:?} were not answered"),
        Message::Assistant(reply) => open.extend(reply.calls.iter().map(|call| call.id.clone())),
        Message::User(text) => words.extend(text.starts_with("question").then(|| text.to_owned())),
    });
    assert!(open.is_empty(), "{open:?} were not answered");
    words
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_cut_splits_no_call_from_its_result_and_keeps_the_question(
        mut records in threads(),
        keeps in prop::collection::vec(0..30_000usize, 1..4),
    ) {
        records.pop();
        let question = users_words(&records, &Compaction::default()).pop();
        for keep in keeps {
            let pruned = Pruned::new(&records);
            let plan = Compaction { from: pruned.cut_point(keep), summary: "s".into() };
            prop_assert!(plan.from >= pruned.plan.from);
            prop_assert_eq!(&users_words(&records, &plan).pop(), &question);
            records.push(Record::Compacted { plan, tokens_before: 0, tokens_after: 0 });
            // The summary, its acknowledgement and the question come on top.
            prop_assert!(Pruned::new(&records).tokens <= keep + 60);
        }
    }

    #[test]
    fn repair_closes_a_thread_that_stops_anywhere_and_then_adds_nothing(mut records in threads(), end: Index) {
        records.truncate(end.index(records.len() + 1));
        let added = repairs(records.iter());
        for record in &added {
            if let Record::Returned { call_id: id, code, .. } = record {
                let began = records.iter().any(|it| matches!(it, Record::Called { call_id, .. } if call_id == id));
                prop_assert_eq!(*code, Some(if began { ErrorCode::ToolOutcomeUnknown } else { ErrorCode::ToolNotStarted }));
            }
        }
        records.extend(added);
        users_words(&records, &Compaction::default());
        prop_assert!(records.last().is_none_or(Record::is_ending));
        prop_assert_eq!(repairs(records.iter()), []);
    }

    #[test]
    fn pruning_keeps_whole_characters_at_both_ends(unit in "[a价😀é]{1,7}", length in prop_oneof![8190..8196usize, 0..30_000usize]) {
        let chars: Vec<_> = unit.chars().cycle().take(length).collect();
        let text = String::from_iter(&chars);
        let pruned = prune(&text, None);
        if length <= 8192 {
            prop_assert_eq!(&pruned, &text);
        } else {
            let (head, tail) = (String::from_iter(&chars[..4096]), String::from_iter(&chars[length - 1024..]));
            let marker = pruned.strip_prefix(&head).and_then(|rest| rest.strip_suffix(&tail)).unwrap();
            prop_assert_eq!(marker, format!("\n[{} characters were removed here to save room.]\n", length - 5120));
            prop_assert_eq!(&prune(&pruned, None), &pruned);
        }
    }

    #[test]
    fn a_split_always_moves_on_and_fits(text in "[a价😀]{1,20}", tokens in 0..20usize) {
        let (head, rest) = split_at_tokens(&text, tokens);
        prop_assert!(head.chars().count() == 1 || tokens_in(head) <= tokens);
        prop_assert!(!head.is_empty() && [head, rest].concat() == text);
    }
}

#[test]
fn chinese_is_not_counted_at_four_characters_a_token() {
    assert_eq!((tokens_in(&"a".repeat(100)), tokens_in(&"价".repeat(100))), (25, 100));
}
