use std::path::PathBuf;

use errand_api::{Errand, Preference, PreferenceKind, Preferences, Result, StatedPreference};
use serde_json::json;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Whose they are, if a program that serves several people stored them
    #[arg(long, global = true)]
    user: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List them
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Add one, or replace your country, your currency or a size
    Set {
        /// country, currency, size or dislike
        #[arg(value_parser = kind)]
        kind: PreferenceKind,
        /// Such as DE, EUR, 42 or a brand
        value: String,
        /// The kind of product that a size is for
        #[arg(long = "for", value_name = "PRODUCT")]
        about: Option<String>,
    },
    /// Forget one, or all
    Forget {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        id: Option<u32>,
        #[arg(long)]
        all: bool,
    },
}

fn kind(text: &str) -> Result<PreferenceKind, &'static str> {
    text.parse().map_err(|_| "it must be country, currency, size or dislike")
}

pub async fn run(data_dir: PathBuf, Args { user, command }: Args) -> Result<()> {
    let errand = Errand::open_folder(data_dir).await?;
    let outcome = async { execute(&errand.preferences(user.as_deref())?, command).await }.await;
    errand.close().await;
    outcome
}

async fn execute(preferences: &Preferences, command: Command) -> Result<()> {
    match command {
        Command::List { json } => match preferences.list().await? {
            all if json => terminal::line(&json!(all).to_string()),
            all if all.is_empty() => terminal::note("There are no preferences."),
            all => all.iter().for_each(show),
        },
        Command::Set { kind, value, about } => show(&preferences.set(StatedPreference { kind, value, about }).await?),
        Command::Forget { id: Some(id), .. } => preferences.forget(id).await?,
        Command::Forget { id: None, .. } => preferences.forget_all().await?,
    }
    Ok(())
}

fn show(Preference { id, stated: StatedPreference { kind, value, about }, inferred }: &Preference) {
    let about = about.as_ref().map(|about| format!("\tfor {about}")).unwrap_or_default();
    terminal::line(&format!("{id}\t{kind}\t{value}{about}{}", if *inferred { "\tinferred" } else { "" }));
}
