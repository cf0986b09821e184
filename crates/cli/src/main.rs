//! The `errand` command.

mod ask;
mod catalog;
mod config;
mod doctor;
mod key;
mod metrics;
mod model;
mod offer;
mod preference;
mod serve;
mod source;
mod task;
mod terminal;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use errand_api::{ErrorCode, Logs, Result, Taxes, default_data_dir};

/// A shopping assistant that finds the right thing at its true price.
#[derive(Parser)]
#[command(name = "errand", version)]
struct Cli {
    /// Where threads, catalogues and settings are kept [default: the desktop app's folder]
    #[arg(long, global = true, env = "ERRAND_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Ask a shopping question
    Ask(ask::Args),
    /// Import, list and remove your own price lists
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Turn online shops and web search on and off
    #[command(subcommand)]
    Source(source::Command),
    /// Install and choose a model that runs on this computer
    #[command(subcommand)]
    Model(model::Command),
    /// Read one product page
    Offer(offer::Args),
    /// Watch a product for a price or a restock
    #[command(subcommand)]
    Watch(watch::Command),
    /// List, set and forget what Errand remembers about you
    Preference(preference::Args),
    /// Print the path of the table of taxes and duties, to edit it
    Taxes,
    /// List and cancel the tasks that are running
    #[command(subcommand)]
    Task(task::Command),
    /// Keep keys in the system's keyring
    #[command(subcommand)]
    Key(key::Command),
    /// Show and change the settings
    #[command(subcommand)]
    Config(config::Command),
    /// Show the app in a browser, on this computer only
    Serve(serve::Args),
    /// Check the set-up, or write an incident report
    Doctor(doctor::Args),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()).await else { return ExitCode::SUCCESS };
    terminal::note(&format!("error {}: {error}", error.code));
    // Shells report an interrupt as 130.
    ExitCode::from(if error.code == ErrorCode::Cancelled { 130 } else { 1 })
}

async fn run(cli: Cli) -> Result<()> {
    let data_dir = cli.data_dir.map_or_else(default_data_dir, Ok)?;
    // The doctor reports on the logs itself, and must run when they cannot.
    if !matches!(cli.command, Command::Doctor(_)) {
        Logs::open(&data_dir)?.use_everywhere();
    }
    match cli.command {
        Command::Doctor(args) => doctor::run(data_dir, args).await,
        Command::Ask(args) => ask::run(data_dir, args).await,
        Command::Catalog(command) => catalog::run(&data_dir, command),
        Command::Source(command) => source::run(&data_dir, command).await,
        Command::Model(command) => model::run(&data_dir, command).await,
        Command::Offer(args) => offer::run(&data_dir, args).await,
        Command::Watch(command) => watch::run(&data_dir, command).await,
        Command::Preference(args) => preference::run(data_dir, args).await,
        Command::Taxes => Taxes::for_editing(&data_dir).map(|path| terminal::line(&path.display().to_string())),
        Command::Task(command) => task::run(data_dir, command).await,
        Command::Key(command) => key::run(&data_dir, command).await,
        Command::Config(command) => config::run(&data_dir, command),
        Command::Serve(args) => serve::run(data_dir, args).await,
    }
}
