use errand_net::{Breaker, BreakerStatus, Result};
use errand_process::{ProcessStatus, processes};
use errand_runtime::Status;
use serde::Serialize;
use ts_rs::TS;

use crate::Errand;

/// All that is going on, for the inspector.
#[derive(Debug, Serialize, TS)]
pub struct Vitals {
    #[serde(flatten)]
    pub status: Status,
    pub breakers: Vec<BreakerStatus>,
    /// Those of every Errand in this process.
    pub processes: Vec<ProcessStatus>,
}

impl Errand {
    pub(crate) async fn vitals(&self) -> Result<Vitals> {
        let breakers = self.breakers().iter().map(Breaker::status).collect();
        Ok(Vitals { status: self.status().await?, breakers, processes: processes() })
    }

    pub(crate) fn breakers(&self) -> Vec<Breaker> {
        [self.runtime.breakers(), self.market().breakers().collect(), self.mcp.breakers()].concat()
    }
}
