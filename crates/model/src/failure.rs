//! Gives a provider's error its class: by code, then by status, then by wording.

use errand_net::{Error, ErrorCode};
use serde_json::{Value, json};

const OUT_OF_MONEY: [&str; 13] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "usage_limit_exceeded",
    "billing_error",
    "arrearage",
    "enforced_spend_limit_reached",
    "you have reached your specified",
    "payment_required",
    "token_limit_exceeded",
    "hour allocated quota exceeded",
    "week allocated quota exceeded",
    "month allocated quota exceeded",
];
const OVERFLOW: [&str; 8] = [
    "request_too_large",
    "context_length_exceeded",
    "exceed_context_size_error",
    "context window",
    "maximum context length",
    "prompt is too long",
    "range of input length",
    "input token count",
];

/// `status` is absent when the error came inside a stream that had begun with 200.
pub(crate) fn classify(status: Option<u16>, body: &str) -> Error {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    // Google wraps its error in an array, and old vLLM builds leave out the `error` key.
    let json = json.get(0).unwrap_or(&json);
    let error = json.get("error").unwrap_or(json);
    let detail = error["message"].as_str().or(error.as_str()).unwrap_or(body).trim();
    let status = status.or_else(|| error["code"].as_u64().and_then(|code| code.try_into().ok()));

    let codes = [&error["code"], &error["type"], &error["details"]["error_code"], &error["metadata"]["error_type"]];
    let signs = format!("{} {detail}", json!(codes)).to_lowercase();
    // Google's details say which quota ran out, and how long to wait.
    let details = || error["details"].as_array().into_iter().flatten();
    let mut violations = details().flat_map(|detail| detail["violations"].as_array()).flatten();
    let is_daily = violations.any(|it| it["quotaId"].as_str().is_some_and(|quota| quota.contains("PerDay")));
    let wait = details().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s')?.parse::<f64>().ok());
    let says = |words: &[&str]| words.iter().any(|word| signs.contains(word));
    let (code, summary) = match status {
        // DashScope sends its one-minute throttle as `insufficient_quota`.
        _ if says(&["#token-limit"]) => (ErrorCode::RateLimit, "The model is being asked too often"),
        _ if says(&OUT_OF_MONEY) => (ErrorCode::Quota, "The model's account is out of credit"),
        _ if is_daily => (ErrorCode::Quota, "The model's account has used up today's quota"),
        _ if says(&["rate_limit"]) => (ErrorCode::RateLimit, "The model is being asked too often"),
        Some(402) => (ErrorCode::Quota, "The model's account is out of credit"),
        Some(401 | 403) => (ErrorCode::Auth, "The model's server refused the key"),
        None if says(&["invalid_api_key", "authentication_error"]) => {
            (ErrorCode::Auth, "The model's server refused the key")
        }
        Some(429) => (ErrorCode::RateLimit, "The model is being asked too often"),
        Some(408 | 504) => (ErrorCode::Timeout, "The model's server timed out"),
        _ if says(&OVERFLOW) => (ErrorCode::ContextOverflow, "The conversation is too long for the model"),
        Some(300..400) => (ErrorCode::BadRequest, "The model's address redirects elsewhere; use the final address"),
        Some(404) => (ErrorCode::BadRequest, "The server has no such model or address"),
        Some(status @ 400..500) if status != 409 => (ErrorCode::BadRequest, "The model's server refused the request"),
        None if says(&["invalid_request_error", "invalid_prompt"]) => {
            (ErrorCode::BadRequest, "The model's server refused the request")
        }
        _ => (ErrorCode::Server, "The model's server failed"),
    };
    let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let separator = if detail.is_empty() { "." } else { ": " };
    let retry_after_ms = wait.filter(|_| code.is_retryable()).map(|seconds| (seconds * 1000.0).ceil() as u64);
    Error { retry_after_ms, ..Error::new(code, format!("{summary}{status}{separator}{detail}")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_get_their_class() {
        use ErrorCode::*;
        let cases = [
            (Some(401), r#"{"error":{"message":"Invalid API Key","code":401}}"#, Auth),
            (Some(429), r#"{"error":{"type":"insufficient_quota","code":"credit_balance_exhausted"}}"#, Quota),
            (Some(429), r#"{"error":{"code":"insufficient_quota","message":"see /errors#token-limit"}}"#, RateLimit),
            (Some(429), r#"{"error":{"message":"too many tokens for the context window per minute"}}"#, RateLimit),
            (Some(400), r#"{"error":{"code":400,"type":"exceed_context_size_error"}}"#, ContextOverflow),
            (Some(400), r#"[{"error":{"message":"The input token count exceeds the maximum"}}]"#, ContextOverflow),
            (
                Some(429),
                r#"{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}"#,
                Quota,
            ),
            (Some(400), r#"{"error":{"message":"You have reached your specified API usage limits"}}"#, Quota),
            (Some(429), r#"{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDayPerModel"}]}]}}"#, Quota),
            (Some(400), r#"{"error":{"code":400,"metadata":{"error_type":"token_limit_exceeded"}}}"#, Quota),
            (Some(413), r#"{"type":"error","error":{"type":"request_too_large"}}"#, ContextOverflow),
            (None, r#"{"type":"error","error":{"type":"overloaded_error"}}"#, Server),
            (None, r#"{"type":"error","code":"rate_limit_exceeded","message":"m"}"#, RateLimit),
            (Some(422), r#"{"error":"bad field"}"#, BadRequest),
            (Some(502), "<html>Bad Gateway</html>", Server),
            (None, r#"{"error":{"type":"invalid_request_error","code":"invalid_api_key"}}"#, Auth),
            (None, r#"{"error":{"code":402,"message":"pay"}}"#, Quota),
            (None, r#"{"error":{"code":"server_error"}}"#, Server),
        ];
        for (status, body, code) in cases {
            assert_eq!(classify(status, body).code, code, "{body}");
        }
        assert_eq!(classify(Some(429), r#"{"error":{"details":[{"retryDelay":"1.5s"}]}}"#).retry_after_ms, Some(1500));
    }
}
