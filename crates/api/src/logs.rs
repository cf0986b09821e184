use std::path::{Path, PathBuf};

use errand_net::{Error, ErrorCode, Result};
use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::create_data_dir;

const KEPT_DAYS: usize = 7;

pub(crate) fn folder(data_dir: &Path) -> PathBuf {
    data_dir.join("logs")
}

/// Writes to a file for each day in the data folder, at the level that `ERRAND_LOG` names.
pub struct Logs(tracing::Dispatch);

impl Logs {
    pub fn open(data_dir: &Path) -> Result<Self> {
        let level = std::env::var("ERRAND_LOG").ok().filter(|level| !level.is_empty());
        let level = level.map_or(Ok(LevelFilter::WARN), |level| level.parse()).map_err(|_| {
            Error::new(ErrorCode::InvalidOptions, "ERRAND_LOG must be off, error, warn, info, debug or trace.")
        })?;
        create_data_dir(data_dir)?;
        create_data_dir(&folder(data_dir))?;
        let files = RollingFileAppender::builder().rotation(Rotation::DAILY).max_log_files(KEPT_DAYS);
        let files = files.filename_prefix("errand").filename_suffix("log").build(folder(data_dir));
        let files =
            files.map_err(|error| Error::new(ErrorCode::Storage, "Could not open the log.").caused_by(&error))?;
        // Libraries are left out, since they log what they are sent, with any secret in it.
        let ours = Targets::new().with_target("errand", level);
        Ok(Self(tracing_subscriber::fmt().with_max_level(level).with_writer(files).finish().with(ours).into()))
    }

    /// For a program that has one data folder.
    pub fn use_everywhere(self) {
        // It can be set only once, and the first stands.
        let _ = tracing::dispatcher::set_global_default(self.0);
    }

    /// For a host in which each Errand has its own thread. It holds until the guard is dropped.
    pub fn use_on_this_thread(&self) -> impl Sized + use<> {
        tracing::dispatcher::set_default(&self.0)
    }
}
