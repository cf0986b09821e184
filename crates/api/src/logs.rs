use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;

use errand_guard::{Find, Secrets};
use errand_net::{Error, ErrorCode, Result};
use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{RollingFileAppender, Rotation};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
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
        // Below warnings, libraries log what they send and receive, which is the conversation.
        let ours = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("errand", level);
        gather_strays();
        Ok(Self(
            tracing_subscriber::fmt().with_max_level(level).with_writer(Redacting(files)).finish().with(ours).into(),
        ))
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

/// Brings `log` records and panics into the pipeline. A panic's message would otherwise be printed as it is.
fn gather_strays() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let _ = tracing_log::LogTracer::builder().with_max_level(tracing_log::log::LevelFilter::Warn).init();
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(%panic, "a panic");
            let _ = Redacting(std::io::stderr()).write_all(format!("Errand {panic}\n").as_bytes());
        }));
    });
}

/// Each line is written in one call, so a secret is never split between two.
struct Redacting<W>(W);

impl<'a, W: MakeWriter<'a>> MakeWriter<'a> for Redacting<W> {
    type Writer = Redacting<W::Writer>;

    fn make_writer(&'a self) -> Self::Writer {
        Redacting(self.0.make_writer())
    }
}

impl<W: Write> Write for Redacting<W> {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let mut text = String::from_utf8_lossy(line).into_owned();
        Secrets.clean(&mut text);
        self.0.write_all(text.as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}
