use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Error, ErrorCode, Result};

const FAILURES_TO_OPEN: u32 = 3;
const OPEN_FOR: Duration = Duration::from_secs(60);

/// Stops calls to something that keeps failing: 3 passing faults in a row open it for 60 s, then one call probes. A
/// clone is the same breaker.
#[derive(Clone)]
pub struct Breaker {
    /// What it guards, as the subject of a sentence.
    pub name: Arc<str>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    failures: u32,
    open_until: Option<Instant>,
    is_probing: bool,
    listener: Option<Arc<dyn Fn(BreakerStatus) + Send + Sync>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct BreakerStatus {
    pub name: String,
    /// Passing faults in a row.
    pub failures: u32,
    /// Absent while it is closed. At 0, the next call probes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_for_ms: Option<u64>,
}

/// Leave to make one call. Dropped unsettled, as by a cancellation, it counts neither way.
pub struct Permit<'a> {
    breaker: &'a Breaker,
    is_probe: bool,
}

impl Breaker {
    pub fn new(name: String) -> Self {
        Self { name: name.into(), state: Arc::default() }
    }

    pub fn status(&self) -> BreakerStatus {
        let State { failures, open_until, .. } = *self.state.lock();
        let open_for_ms = open_until.map(|until| until.saturating_duration_since(Instant::now()).as_millis() as u64);
        BreakerStatus { name: (*self.name).into(), failures, open_for_ms }
    }

    /// `listener` hears each change that a call makes.
    pub fn on_change(&self, listener: impl Fn(BreakerStatus) + Send + Sync + 'static) {
        self.state.lock().listener = Some(Arc::new(listener));
    }

    /// Takes on what another process has found out.
    pub fn adopt(&self, BreakerStatus { failures, open_for_ms, .. }: &BreakerStatus, now: Instant) {
        let mut state = self.state.lock();
        (state.failures, state.open_until) = (*failures, open_for_ms.map(|ms| now + Duration::from_millis(ms)));
    }

    pub fn admit(&self, now: Instant) -> Result<Permit<'_>> {
        let mut state = self.state.lock();
        let Some(until) = state.open_until else { return Ok(Permit { breaker: self, is_probe: false }) };
        if now >= until && !state.is_probing {
            state.is_probing = true;
            return Ok(Permit { breaker: self, is_probe: true });
        }
        let wait = until.saturating_duration_since(now).max(Duration::from_secs(1));
        let message = format!("{} keeps failing, so it is not being called for {} s.", self.name, wait.as_secs());
        Err(Error { retry_after_ms: Some(wait.as_millis() as u64), ..Error::new(ErrorCode::CircuitOpen, message) })
    }
}

impl Permit<'_> {
    /// Any answer but a passing fault, a refusal too, shows that the other side is up.
    pub fn settle<T>(self, outcome: &Result<T>, now: Instant) {
        let mut state = self.breaker.state.lock();
        // A breaker further in refused it, so nothing was tried.
        if outcome.as_ref().is_err_and(|error| error.code == ErrorCode::CircuitOpen) {
            return;
        }
        // Once it is open, calls that began earlier say nothing new.
        if state.open_until.is_some() && !self.is_probe {
            return;
        }
        let failures = if outcome.as_ref().is_err_and(|error| error.retryable) { state.failures + 1 } else { 0 };
        state.open_until = (failures >= FAILURES_TO_OPEN).then(|| now + OPEN_FOR);
        if state.open_until.is_some() {
            tracing::warn!(name = &*self.breaker.name, "a breaker opened");
        }
        let has_changed = std::mem::replace(&mut state.failures, failures) != failures;
        let listener = state.listener.clone().filter(|_| has_changed);
        drop(state);
        listener.inspect(|listener| listener(self.breaker.status()));
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        if self.is_probe {
            self.breaker.state.lock().is_probing = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_opens_on_three_faults_in_a_row_and_lets_one_probe_through() {
        let (breaker, start) = (Breaker::new("It".into()), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        let call =
            |code, seconds| breaker.admit(at(seconds)).unwrap().settle::<()>(&Err(Error::new(code, "")), at(seconds));
        for code in [ErrorCode::Server, ErrorCode::Server, ErrorCode::BadRequest, ErrorCode::Server, ErrorCode::Timeout]
        {
            call(code, 0);
        }
        call(ErrorCode::Transport, 0);
        assert_eq!(breaker.admit(at(59)).err().unwrap().retry_after_ms, Some(1000));

        let cancelled_probe = breaker.admit(at(60)).unwrap();
        assert!(breaker.admit(at(60)).is_err());
        drop(cancelled_probe);
        call(ErrorCode::Server, 61);
        assert!(breaker.admit(at(120)).is_err());

        breaker.admit(at(121)).unwrap().settle(&Ok(()), at(121));
        call(ErrorCode::Server, 121);
        assert!(breaker.admit(at(121)).is_ok());
    }
}
