use errand_net::{ErrorCode, Result};
use serde_json::{Value, json};

use super::Reader;
use crate::stream::tests::read_events;
use crate::{Draft, Part, Usage, Usd};

fn read(chunks: impl IntoIterator<Item = Value>) -> Result<Draft> {
    read_events(Reader::default(), chunks)
}

fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta, "finish_reason": null }] })
}

fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "delta": {}, "finish_reason": reason }] })
}

fn calls(parts: Value) -> Vec<String> {
    let parts = parts.as_array().unwrap().iter().map(|part| delta(json!({ "tool_calls": [part] })));
    let reply = read(parts.chain([finish("stop")])).unwrap().reply;
    reply.calls.iter().map(|call| format!("{} {} {}", call.id, call.name, call.arguments)).collect()
}

#[test]
fn interleaved_fragments_join_by_index() {
    let parts = json!([
        { "index": 0, "id": "a", "function": { "name": "f", "arguments": "{\"x\"" } },
        { "index": 1, "id": "b", "function": { "name": "g", "arguments": "{" } },
        { "index": 0, "function": { "name": "f", "arguments": ":1}" } },
        { "index": 1, "id": "", "function": { "name": "", "arguments": "}" } },
    ]);
    assert_eq!(calls(parts), ["a f {\"x\":1}", "b g {}"]);
}

#[test]
fn calls_stay_apart_without_a_useful_index() {
    let whole =
        |index: Value, id: &str| json!({ "index": index, "id": id, "function": { "name": "f", "arguments": {} } });
    assert_eq!(calls(json!([whole(json!(0), "a"), whole(json!(0), "b")])), ["a f {}", "b f {}"]);
    assert_eq!(calls(json!([whole(json!(0), ""), whole(json!(0), "")])), [" f {}", " f {}"]);
    assert_eq!(calls(json!([whole(Value::Null, ""), whole(Value::Null, "")])), [" f {}", " f {}"]);
}

#[test]
fn a_signature_in_its_own_delta_stays_with_its_call() {
    let signature = json!({ "google": { "thought_signature": "s" } });
    let completion = read([
        delta(json!({ "tool_calls": [{ "function": { "name": "f", "arguments": "" } }] })),
        delta(json!({ "tool_calls": [{ "extra_content": signature }] })),
        finish("stop"),
    ]);
    let calls = completion.unwrap().reply.calls;
    assert_eq!(calls.into_iter().map(|call| call.extra).collect::<Vec<_>>(), [Some(signature)]);
}

#[test]
fn usage_comes_in_a_chunk_with_no_choices() {
    let usage = json!({
        "prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 130,
        "prompt_tokens_details": { "cached_tokens": 60 },
    });
    let chunks = [
        json!({ "choices": [] }),
        delta(json!({ "content": "好\n" })),
        finish("stop"),
        json!({ "choices": [], "usage": usage }),
    ];
    let completion = read(chunks).unwrap();
    assert_eq!(completion.reply.text, "好\n");
    assert_eq!(
        completion.usage,
        Some(Usage { input_tokens: 100, cached_tokens: 60, output_tokens: 30, ..Usage::default() })
    );
}

#[test]
fn an_unfinished_reply_is_a_failure() {
    let text = || delta(json!({ "content": "The answer is" }));
    let code = |chunks: Vec<Value>| read(chunks).unwrap_err().code;
    assert_eq!(code(vec![text()]), ErrorCode::Transport);
    assert_eq!(code(vec![text(), finish("length")]), ErrorCode::ReplyCut);
    assert_eq!(code(vec![text(), json!({ "error": { "message": "boom" } })]), ErrorCode::Server);
    assert_eq!(code(vec![text(), finish("MAX_TOKENS")]), ErrorCode::ReplyCut);
    assert_eq!(code(vec![text(), finish("abort")]), ErrorCode::Server);
    assert_eq!(code(vec![finish("stop")]), ErrorCode::EmptyReply);
    assert_eq!(code(vec![json!("hello")]), ErrorCode::BadReply);
}

#[test]
fn a_reported_cost_includes_what_the_users_own_key_paid() {
    for (is_byok, dollars) in [(false, 0.01), (true, 0.21)] {
        let usage = json!({ "cost": 0.01, "is_byok": is_byok, "cost_details": { "upstream_inference_cost": 0.2 } });
        let draft = read([delta(json!({ "content": "a" })), finish("stop"), json!({ "usage": usage })]).unwrap();
        assert_eq!((draft.cost, draft.is_counted), (Usd::from_dollars(dollars), false));
    }
}

#[test]
fn fragments_of_signed_reasoning_are_joined() {
    let details = [
        json!({ "type": "reasoning.text", "text": "a", "signature": "" }),
        json!({ "type": "reasoning.text", "text": "b", "signature": "s" }),
        json!({ "type": "reasoning.text", "text": "c" }),
        json!({ "type": "reasoning.encrypted", "data": "d" }),
    ];
    let chunks = details.iter().map(|detail| delta(json!({ "reasoning_details": [detail] })));
    let draft = read(chunks.chain([delta(json!({ "content": "x" })), finish("stop")])).unwrap();
    let joined = json!({ "type": "reasoning.text", "text": "ab", "signature": "s" });
    assert_eq!(
        draft.reply.reasoning.unwrap().parts,
        [joined, details[2].clone(), details[3].clone()].map(Part::Opaque)
    );
}
