use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Sieve, Sifter};

const HELD: &str = "made up/秘密+0123456789";
/// Each text, and what is left of it. A key is put together here, so that no scanner takes this file for a leak.
const CASES: [(&str, &str); 17] = [
    ("a made up/秘密+0123456789.", "a [redacted]."),
    ("?k=made%20up%2F%E7%A7%98%E5%AF%86%2B0123456789&n=1", "?k=[redacted]&n=1"),
    ("bWFkZSB1cC/np5jlr4YrMDEyMzQ1Njc4OQ==", "[redacted]"),
    ("dTptYWRlIHVwL+enmOWvhiswMTIzNDU2Nzg5", "dTp[redacted]"),
    ("key sk|-made0up0key0000abcd, 密钥sk|-made-up-key-for-a-test。", "key [redacted], 密钥[redacted]。"),
    (r#"{"a":"x\ngh|p_0123456789abcdefghijklmn"}"#, r#"{"a":"x\n[redacted]"}"#),
    (
        r#"{"apiKey": "made0up0key0000abcd", "password":"hunter22"}"#,
        r#"{"apiKey": "[redacted]", "password":"[redacted]"}"#,
    ),
    ("Authorization: Bearer made.up.token.0123456", "Authorization: Bearer [redacted]"),
    ("postgres://me:pw@db.test:5432/x", "postgres://me:[redacted]@db.test:5432/x"),
    ("ey|JhIjoxfQ.eyJiIjoyfQ.c2ln ok", "[redacted] ok"),
    ("-----BEGIN PRIV|ATE KEY-----\nbWFkZSB1cCBmb3IgYSB0ZXN0IG9ubHk=\n-----END PRIVATE KEY-----\nok", "[redacted]\nok"),
    ("at http://10.1.2.3:8000/v1?x=1, or 192.168.0.9.", "at [redacted], or [redacted]."),
    ("见 localhost:5432 和 https://db-1.prod.internal/a", "见 [redacted] 和 [redacted]"),
    ("see http://vllm:8000/v1 or http://[::1]:80/ now", "see [redacted] or [redacted] now"),
    ("in /home/someone/价格.txt: none", "in [redacted]: none"),
    (r#"{"p":"C:\\Users\\x\\","q":"\"/var/log/a\""}"#, r#"{"p":"[redacted]\\","q":"\"[redacted]\""}"#),
    ("file:///srv/a.db", "[redacted]"),
];
const HONEST: [&str; 13] = [
    "ollama o12 item_search 0198a7c2-1b2c-7def-8123-456789abcdef task-0123456789abcdef0123",
    "SK-II sk-ii-facial-treatment-essence-230ml sk-8115-keyboard-usb-black-edition 4891028705949",
    "https://shop.example/home/kitchen/data/sk-kettle-stainless-steel-1700ml?next_token=abc123abc123abc123abc123",
    "https://shop.example:8443/p/10.0.0.1-cable https://local.example/app/x shop.local.example",
    "Bearer of good news, Basic 2000-series-kettle-white-1700ml, the secret: patience",
    r#"api_key = os.environ.get("KEY"); sort_key = "abc123abc123abc123abc123"; npm_config_registry_and_other_long_words"#,
    "driver 10.0.1.2.3, and/or 10/100/1000, 8.8.8.8",
    "-----BEGIN CERTIFICATE-----, or -----BEGIN PRIVATE KEY----- and then the body",
    "password = form.password1; apiKey = process.env.OPENAI_API_KEY_V2; secret=base64.urlsafe_b64encode(x)",
    "password: utf8ToBytes(pw) postgres://${USER}:${PASSWORD}@db.test class=sk-fading-circle-wrapper-large",
    "https://shop.example/#/app/item/5 https://shop.example/p?next=/home/kitchen https://shop.example/厨房/home/x",
    "https://shop.example/p/sk-B0CHWRXH8B12345X?ref=sk-kettle-stainless-steel-1700ml",
    "hf_hub_download_with_a_long_function_name",
];

fn both() -> Sieve<'static> {
    remember(HELD);
    remember("ollama");
    Sieve(vec![&Secrets, &Internals])
}

fn cleaned(rule: &dyn Find, text: &str) -> String {
    let mut text = text.to_owned();
    rule.clean(&mut text);
    text
}

#[test]
fn secrets_and_internals_go_and_ids_and_links_stay() {
    for (text, expected) in CASES.into_iter().chain(HONEST.map(|text| (text, text))) {
        assert_eq!(cleaned(&both(), &text.replace('|', "")), expected);
    }
}

#[test]
fn ordinary_words_are_not_held_back() {
    assert_eq!(Sifter::default().push(&Secrets, "Looking at tents"), "Looking at tents");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_stream_is_cleaned_as_the_whole_is_wherever_it_is_split(
        parts in prop::collection::vec(select([&CASES.map(|case| case.0)[..], &HONEST].concat()), 1..4),
        sizes in prop::collection::vec(1..9usize, 1..9),
        with_internals: bool,
    ) {
        let rule = Sieve(both().0[..=usize::from(with_internals)].into());
        let text = parts.join(" ").replace('|', "");
        let (mut sifter, mut shown, mut chars) = (Sifter::default(), String::new(), text.chars().peekable());
        for size in sizes.into_iter().cycle() {
            shown += &sifter.push(&rule, &chars.by_ref().take(size).collect::<String>());
            if chars.peek().is_none() {
                break;
            }
        }
        prop_assert_eq!(shown + &sifter.finish(&rule), cleaned(&rule, &text));
    }

    #[test]
    fn json_stays_json(parts in prop::collection::vec(select([&CASES.map(|case| case.0)[..], &["\"", "\\", "\n", "C:\\"]].concat()), 1..6)) {
        let json = serde_json::json!([parts.concat().replace('|', ""), 1]).to_string();
        let json = cleaned(&Secrets, &json);
        prop_assert!(serde_json::from_str::<serde_json::Value>(&json).is_ok(), "{}", json);
    }
}
