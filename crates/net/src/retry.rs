use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use crate::{Error, ErrorCode};

const RETRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// Asked to wait longer, we fail and pass the time on, so that the caller can decide.
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(120);

/// How long to wait before retry number `attempt`, from 1, or `None` to give up.
pub fn retry_wait(error: &Error, attempt: u32) -> Option<Duration> {
    use ErrorCode::*;
    if attempt > RETRIES || !matches!(error.code, RateLimit | Server | Timeout | Transport | EmptyReply) {
        return None;
    }
    match error.retry_after_ms.map(Duration::from_millis) {
        Some(asked) => (asked <= LONGEST_ASKED_WAIT).then(|| with_jitter(asked)),
        None => Some(backoff(attempt)),
    }
}

/// 0.5 s for the first attempt, then doubling.
pub fn backoff(attempt: u32) -> Duration {
    with_jitter(FIRST_WAIT.saturating_mul(2u32.saturating_pow(attempt.saturating_sub(1))).min(LONGEST_BACKOFF))
}

/// Only ever longer, so that a server's own figure is obeyed. It keeps tasks that failed together from returning so.
fn with_jitter(wait: Duration) -> Duration {
    wait + (wait / 4).min(Duration::from_secs(2)).mul_f64(fastrand::f64())
}

/// Reads `retry-after-ms`, or `Retry-After` as seconds or as a date.
pub fn retry_after_ms(headers: &HeaderMap) -> Option<u64> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| *number >= 0.0);
    let until =
        |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let seconds = || header("retry-after").and_then(|text| number(text).or_else(|| Some(until(text)?.as_secs_f64())));
    header("retry-after-ms").and_then(number).or_else(|| Some(seconds()? * 1000.0)).map(|ms| ms.ceil() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_with_jitter_four_times() {
        let error = Error::new(ErrorCode::Server, "");
        for (attempt, least) in [(1, 500), (2, 1000), (3, 2000), (4, 4000)] {
            let waits: Vec<_> = (0..50).map(|_| retry_wait(&error, attempt).unwrap().as_millis()).collect();
            assert!(waits.iter().all(|wait| (least..=least * 5 / 4).contains(wait)), "{waits:?}");
            assert!(waits.iter().any(|wait| *wait != waits[0]));
        }
        assert_eq!(retry_wait(&error, 5), None);
        assert_eq!(retry_wait(&Error { retry_after_ms: Some(3_600_000), ..error }, 1), None);
    }

    #[test]
    fn retry_after_is_read_in_each_form() {
        let read = |name: &'static str, value: &str| {
            retry_after_ms(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(read("retry-after", "1.5"), Some(1500));
        assert_eq!(read("retry-after-ms", "20"), Some(20));
        assert_eq!(read("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        let later = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        assert!((3_000_000..=3_600_000).contains(&read("retry-after", &later).unwrap()));
        assert_eq!(["soon", "-1", "NaN"].map(|value| read("retry-after", value)), [None; 3]);
    }
}
