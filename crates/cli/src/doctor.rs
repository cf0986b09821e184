use std::path::PathBuf;

use errand_api::{Check, ConfigFile, Errand, Error, ErrorCode, Host, Result, Settings, check_setup};

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Print this thread's redacted timeline, with headings for an incident report
    #[arg(long, value_name = "THREAD")]
    report: Option<String>,
    /// Whose thread it is, if a program that serves several people made it
    #[arg(long, requires = "report")]
    user: Option<String>,
}

pub async fn run(data_dir: PathBuf, Args { report, user }: Args) -> Result<()> {
    if let Some(thread) = report {
        // With the model, so that its key is known if another program let it into the thread.
        let settings = Settings { mcp: None, ..ConfigFile::read(&data_dir)?.settings()? };
        let errand = Errand::open(settings, Host::default()).await?;
        let report = errand.incident_report(&thread, user.as_deref()).await;
        errand.close().await;
        terminal::write(&report?);
        return Ok(());
    }
    let mut first_fault = None;
    check_setup(&data_dir, |Check { part, outcome }| match outcome {
        Ok(found) => terminal::line(&format!("ok    {part}: {found}")),
        Err(error) => {
            terminal::line(&format!("FAIL  {part}: {error}"));
            first_fault.get_or_insert(error.code);
        }
    })
    .await;
    first_fault.map_or(Ok(()), |code: ErrorCode| Err(Error::new(code, "The set-up has a fault.")))
}
