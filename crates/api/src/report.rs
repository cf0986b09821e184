//! A thread's timeline, for a person to explain after an incident.

use errand_guard::{Find, Internals, Secrets, Sieve};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Event, EventKind, ThreadKey};
use serde_json::json;

use crate::Errand;

const QUOTED_CHARS: usize = 300;
const HEADINGS: [&str; 4] = ["What broke", "The mechanism", "Why each safety net missed it", "What guard was added"];

impl Errand {
    /// Markdown, with keys, internal addresses and paths taken out.
    pub async fn incident_report(&self, thread_id: &str, user: Option<&str>) -> Result<String> {
        let events = self.runtime.thread(&ThreadKey::new(thread_id, user)).await?.events;
        let Some(last) = events.last() else {
            return Err(Error::new(ErrorCode::InvalidInput, format!("There is no thread {thread_id:?}.")));
        };
        let home = dirs::home_dir().map(|home| home.display().to_string()).filter(|home| home.len() > 1);
        // Redacted before it is shortened, which could leave part of a key. As JSON, it stays on its line.
        let quote = |text: &str| {
            let mut text = home.as_ref().map_or_else(|| text.into(), |home| text.replace(home, "~"));
            Sieve(vec![&Secrets, &Internals]).clean(&mut text);
            let shown: String = text.chars().take(QUOTED_CHARS).collect();
            json!(if shown.len() < text.len() { shown + "…" } else { shown }).to_string()
        };
        let line = |Event { at, kind, parent_call_id, .. }: &Event| {
            let time = jiff::Timestamp::from_millisecond(*at).unwrap_or_default();
            let within = parent_call_id.as_ref().map(|id| format!("under {}: ", quote(id))).unwrap_or_default();
            format!("    {time:.3}  {within}{}\n", describe(kind, &quote))
        };
        let open =
            if matches!(last.kind, EventKind::Done { .. }) { "" } else { "\nThe last task has no recorded end.\n" };
        Ok(format!(
            "# Incident report\n\nErrand {} on {}, thread {}.\n\n## Timeline\n\n{}{open}{}",
            env!("CARGO_PKG_VERSION"),
            std::env::consts::OS,
            quote(thread_id),
            events.iter().map(line).collect::<String>(),
            HEADINGS.map(|heading| format!("\n## {heading}\n")).concat(),
        ))
    }
}

fn describe(kind: &EventKind, quote: &impl Fn(&str) -> String) -> String {
    match kind {
        EventKind::ModelLoading { .. } => "loaded the model".into(),
        EventKind::Started { query } => format!("asked {}", quote(query)),
        EventKind::Text { delta } => format!("model said {}", quote(delta)),
        EventKind::QueueStatus { pool, position, .. } => format!("waited at {position} in the {pool} queue"),
        EventKind::Step { usage, ms, cost_usd, estimated, .. } => {
            let tokens = usage.map(|it| format!(", {} tokens in, {} out", it.input_tokens, it.output_tokens));
            let doubt = if *estimated { ", estimated" } else { "" };
            format!("model call, {ms} ms{}, {cost_usd}{doubt}", tokens.unwrap_or_default())
        }
        EventKind::TierChanged { tier, remaining_usd } => format!("down to the {tier} tier, with {remaining_usd} left"),
        EventKind::Guard { layer, call_id } => {
            format!("guard {layer}{}", call_id.as_ref().map(|id| format!(" on call {}", quote(id))).unwrap_or_default())
        }
        EventKind::Approval { call_id, name, .. } => {
            format!("asked to approve call {} to {}", quote(call_id), quote(name))
        }
        EventKind::Question { text, .. } => format!("asked the user {}", quote(text)),
        EventKind::Retry { attempt, code, wait_ms } => format!("retry {attempt} after {code}, in {wait_ms} ms"),
        EventKind::Reminder { text } => format!("reminded {}", quote(text)),
        EventKind::Compacted { tokens_before, tokens_after } => {
            format!("compacted from {tokens_before} to {tokens_after} tokens")
        }
        EventKind::ToolCall { call_id, name, args } => {
            format!("call {} to {} with {}", quote(call_id), quote(name), quote(&args.to_string()))
        }
        EventKind::ToolResult { call_id, code, ms, preview, .. } => {
            let outcome = code.map_or("ok".into(), |code| code.to_string());
            format!("call {} gave {outcome} in {ms} ms: {}", quote(call_id), quote(preview))
        }
        EventKind::Done { error: Some(error), .. } => {
            format!("failed with {}: {}", error.code, quote(&error.to_string()))
        }
        EventKind::Done { result, .. } => {
            let (reason, text) = result.as_ref().map_or((None, ""), |result| (result.reason, &result.text));
            format!(
                "{}: {}",
                reason.map_or("answered".into(), |reason| format!("fell back at {}", json!(reason))),
                quote(text)
            )
        }
    }
}
