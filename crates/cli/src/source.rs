use std::path::Path;

use errand_api::{ConfigFile, Error, KeyRef, Result, SourceChange, SourceInfo};
use futures_util::future::join_all;
use serde_json::json;

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the sources, and what each one is sent
    List {
        #[arg(long)]
        json: bool,
    },
    /// Turn a source on
    Enable {
        name: String,
        /// Its address, if not the usual one
        #[arg(long)]
        url: Option<String>,
        /// The environment variable that holds its key, or eBay's client secret
        #[arg(long, value_name = "NAME")]
        key_env: Option<String>,
        /// Or that key's name in the keyring [default: the source's, if it needs a key]
        #[arg(long, value_name = "NAME", conflicts_with = "key_env")]
        keyring: Option<String>,
        /// eBay's client id
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
    },
    /// Turn a source off, and keep its settings
    Disable { name: String },
    /// Add a shop that speaks UCP or runs WooCommerce, and turn it on
    Add {
        url: String,
        /// [default: made from its address]
        #[arg(long)]
        name: Option<String>,
    },
    /// Forget a source's settings
    Remove { name: String },
    /// Try one source, or all that are on
    Check { name: Option<String> },
}

pub async fn run(data_dir: &Path, command: Command) -> Result<()> {
    let mut file = ConfigFile::read(data_dir)?;
    match command {
        Command::List { json: true } => file.sources().map(|all| terminal::line(&json!(all).to_string())),
        Command::List { json: false } => file.sources().map(|all| all.iter().for_each(show)),
        Command::Enable { name, url, key_env, keyring, client_id } => {
            let api_key = key_env.map(|env| KeyRef::Env { env }).or(keyring.map(|keyring| KeyRef::Keyring { keyring }));
            let key = file.change_source(&name, SourceChange { enabled: true, url, api_key, client_id })?;
            save(&file, &name)?;
            if let Some(KeyRef::Keyring { keyring }) = key {
                terminal::note(&format!("Its key is read from the keyring. To put it there: errand key set {keyring}"));
            }
            Ok(())
        }
        Command::Disable { name } => {
            file.change_source(&name, SourceChange::default()).and_then(|_| save(&file, &name))
        }
        Command::Add { url, name } => file.add_shop(&url, name).await.and_then(|name| save(&file, &name)),
        Command::Remove { name } => file.remove_source(&name).and_then(|()| file.save()),
        Command::Check { name } => check(&file, name).await,
    }
}

fn show(SourceInfo { name, enabled, about, sends, url, .. }: &SourceInfo) {
    let url = url.as_ref().map(|url| format!(" ({url})")).unwrap_or_default();
    terminal::line(&format!("{name}\t{}\t{about}{url}. It is sent {sends}.", if *enabled { "on" } else { "off" }));
}

fn save(file: &ConfigFile, name: &str) -> Result<()> {
    file.save()?;
    file.source(name).map(|source| show(&source))
}

async fn check(file: &ConfigFile, name: Option<String>) -> Result<()> {
    let market = file.settings()?.open_market()?;
    let names: Vec<_> = match name {
        Some(name) => vec![file.source(&name)?.name],
        None => file.sources()?.into_iter().filter(|source| source.enabled).map(|source| source.name).collect(),
    };
    if names.is_empty() {
        terminal::note("No source is on.");
    }
    let outcomes = join_all(names.iter().map(|name| market.check_source(name))).await;
    for (name, outcome) in names.iter().zip(&outcomes) {
        terminal::line(&match outcome {
            Ok(offers) => format!("{name}\tok\toffers: {offers}"),
            Err(error) => format!("{name}\tfailed\t{}: {error}", error.code),
        });
    }
    outcomes
        .into_iter()
        .find_map(Result::err)
        .map_or(Ok(()), |first| Err(Error::new(first.code, "A source failed its check.")))
}
