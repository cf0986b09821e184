use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use errand_api::{ConfigFile, Download, Errand, Error, ErrorCode, Host, Installed, ModelSettings, Result, Settings};
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use serde_json::json;

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download a model, and use it unless another is set
    Install {
        /// OWNER/REPO, OWNER/REPO:QUANT or OWNER/REPO/FILE.gguf at Hugging Face, a web address, or a file [default: SmolLM3-3B]
        source: Option<String>,
        /// The file's checksum, if its server gives none
        #[arg(long, value_name = "HEX")]
        sha256: Option<String>,
        /// Download without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// List the installed models, and those of servers that run on this computer
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete an installed model
    Remove { name: String },
    /// Answer with a model from the list, or with a GGUF file
    Use {
        #[arg(required_unless_present = "none", conflicts_with = "none")]
        name: Option<String>,
        /// Go back to search-only mode
        #[arg(long)]
        none: bool,
    },
}

pub async fn run(data_dir: &Path, command: Command) -> Result<()> {
    let settings = Settings { mcp: None, ..ConfigFile::read(data_dir)?.settings()? };
    let errand = Errand::open(settings, Host::default()).await?;
    let outcome = execute(&errand, command).await;
    errand.close().await;
    outcome
}

async fn execute(errand: &Errand, command: Command) -> Result<()> {
    match command {
        // A file is used where it is.
        Command::Install { source: Some(file), sha256, .. } if Path::new(&file).is_file() => match sha256 {
            Some(_) => Err(Error::new(ErrorCode::InvalidInput, "--sha256 is for a download, and this is a file.")),
            None => use_if_first(errand, ModelSettings::local(file)).await,
        },
        Command::Install { source, sha256, yes } => install(errand, source.as_deref(), sha256.as_deref(), yes).await,
        Command::List { json } => list(errand, json).await,
        Command::Remove { name } => {
            let now = if errand.remove_model(&name).await? { " Rules now read the questions." } else { "" };
            terminal::line(&format!("Removed {name}.{now}"));
            Ok(())
        }
        Command::Use { name: Some(name), .. } => switch_to(errand, Some(errand.model_called(name).await)).await,
        Command::Use { name: None, .. } => switch_to(errand, None).await,
    }
}

async fn install(errand: &Errand, source: Option<&str>, sha256: Option<&str>, has_agreed: bool) -> Result<()> {
    let Download { name, host, bytes, done_bytes } = errand.plan_download(source, sha256).await?;
    let question = format!("Download {name} ({}) from {host}?", DecimalBytes(bytes - done_bytes));
    if !has_agreed && done_bytes < bytes {
        if !stdin().is_terminal() {
            return Err(Error::new(ErrorCode::InvalidInput, format!("{question} To agree, add --yes.")));
        } else if !terminal::confirms(&question) {
            return Err(Error::new(ErrorCode::Cancelled, "Nothing was downloaded."));
        }
    }
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left");
    let bar = ProgressBar::new(bytes).with_style(style.expect("the template is fixed")).with_position(done_bytes);
    bar.reset_eta();
    let (mut installing, mut interrupt) = (pin!(errand.install_model(source, sha256)), pin!(tokio::signal::ctrl_c()));
    let installed = loop {
        tokio::select! {
            installed = &mut installing => break installed,
            Ok(()) = &mut interrupt => break Err(Error::new(ErrorCode::Cancelled, "Stopped. Install it again to go on from here.")),
            () = tokio::time::sleep(Duration::from_millis(200)) => {
                errand.local_models()?.download.into_iter().for_each(|now| bar.set_position(now.done_bytes));
            }
        }
    };
    bar.finish_and_clear();
    let model = installed?;
    terminal::line(&format!("Installed {name}."));
    use_if_first(errand, model).await
}

async fn use_if_first(errand: &Errand, model: ModelSettings) -> Result<()> {
    match errand.model_settings() {
        None => switch_to(errand, Some(model)).await?,
        Some(other) if other.name != model.name => {
            terminal::note(&format!("To use it: errand model use {}", model.name))
        }
        Some(_) => {}
    }
    Ok(())
}

async fn list(errand: &Errand, as_json: bool) -> Result<()> {
    let (installed, servers) = (errand.local_models()?.installed, errand.nearby_servers().await);
    let in_use = errand.model_settings().map(|model| model.name);
    if as_json {
        terminal::line(&json!({ "inUse": in_use, "installed": installed, "servers": servers }).to_string());
        return Ok(());
    }
    let own = installed.iter().map(|Installed { name, bytes, is_whole, .. }| {
        (name, format!("{}{}", DecimalBytes(*bytes), if *is_whole { "" } else { " so far, unfinished" }))
    });
    let served =
        servers.iter().flat_map(|server| server.models.iter().map(|model| (&model.name, server.title.clone())));
    let mut rows: Vec<_> = own.chain(served).collect();
    let elsewhere = in_use.as_ref().filter(|in_use| rows.iter().all(|(name, _)| name != in_use));
    rows.extend(elsewhere.map(|name| (name, "from the settings".into())));
    if rows.is_empty() {
        terminal::note("There is no model. `errand model install` downloads one.");
    }
    for (name, detail) in rows {
        terminal::line(&format!("{name}\t{detail}{}", if Some(name) == in_use.as_ref() { "\tin use" } else { "" }));
    }
    Ok(())
}

async fn switch_to(errand: &Errand, model: Option<ModelSettings>) -> Result<()> {
    errand.use_model(model).await?;
    let now = errand.model_settings().map(|model| format!("{} now answers the questions.", model.name));
    terminal::line(&now.unwrap_or("Rules now read the questions.".into()));
    Ok(())
}
