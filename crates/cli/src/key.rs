use std::io::{IsTerminal, Read, stdin};
use std::path::Path;
use std::sync::Arc;

use errand_api::{
    ConfigFile, Errand, Error, ErrorCode, Host, Keyring, OpenBrowser, Recipient, Result, Settings, keep_openrouter_key,
};
use url::Url;

use crate::terminal;

/// A little over the longest key, so that a longer one is refused and never cut.
const MOST_BYTES_READ: u64 = 128 << 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a key in the system's keyring. It is read without echo, or from standard input.
    Set {
        name: String,
        /// The one service that may be given it [default: the first that it is used for]
        #[arg(long = "for", value_name = "URL")]
        service: Option<Url>,
        /// Caught here, since the parser's own error would print it.
        #[arg(hide = true, allow_negative_numbers = true)]
        value: Vec<String>,
    },
    /// Remove a key
    Unset { name: String },
    /// List the keys' names, and the service that each is for
    List,
    /// Sign in through a browser: to OpenRouter, or to an MCP server in the settings
    Login {
        #[arg(value_parser = ["openrouter"], required_unless_present = "mcp")]
        provider: Option<String>,
        #[arg(long, value_name = "NAME", conflicts_with = "provider")]
        mcp: Option<String>,
        /// OpenRouter's address
        #[arg(long, value_name = "URL", default_value = "https://openrouter.ai")]
        site: Url,
        /// Print the page's address, and do not open it
        #[arg(long)]
        no_browser: bool,
    },
}

pub async fn run(data_dir: &Path, command: Command) -> Result<()> {
    let keyring = Keyring::system();
    match command {
        Command::Set { value, .. } if !value.is_empty() => Err(invalid(
            "A key is never taken from an argument, which other programs can see. Give only its name.".into(),
        )),
        Command::Set { name, service, .. } => {
            keyring.set(&name, read_key()?.into(), service.as_ref().map(Recipient::Service)).await
        }
        Command::Unset { name } if keyring.unset(&name).await? => Ok(()),
        Command::Unset { name } => Err(invalid(format!("The keyring has no key {name:?}."))),
        Command::List => {
            for (name, service) in keyring.list().await? {
                terminal::line(&format!("{name}  {}", service.as_deref().unwrap_or("(not used yet)")));
            }
            Ok(())
        }
        Command::Login { mcp, site, no_browser, .. } => {
            let settings = ConfigFile::read(data_dir)?.settings()?;
            tokio::select! {
                outcome = sign_in(settings, mcp, site, browser(no_browser)) => outcome,
                Ok(()) = tokio::signal::ctrl_c() => Err(Error::new(ErrorCode::Cancelled, "The sign-in was cancelled.")),
            }
        }
    }
}

async fn sign_in(mut settings: Settings, mcp: Option<String>, site: Url, browser: OpenBrowser) -> Result<()> {
    let Some(name) = mcp else {
        keep_openrouter_key(&site, &settings.http()?, &browser).await?;
        terminal::note(r#"Signed in. As the model's apiKey, give {"keyring":"openrouter"}."#);
        return Ok(());
    };
    let servers = settings.mcp.get_or_insert_default();
    servers.retain(|listed, server| *listed == name && server.oauth.is_some());
    if servers.is_empty() {
        return Err(invalid(format!("The settings have no MCP server {name:?} with `oauth`.")));
    }
    Errand::open(settings, Host { browser: Some(browser), ..Host::default() }).await?.close().await;
    terminal::note("Signed in.");
    Ok(())
}

fn browser(only_prints: bool) -> OpenBrowser {
    Arc::new(move |page| {
        terminal::note("Sign in at this address:");
        terminal::line(page.as_str());
        // With no browser to open, the address above is the way.
        let _ = (!only_prints).then(|| open::that_detached(page.as_str()));
        Box::pin(async { Ok(()) })
    })
}

fn read_key() -> Result<String> {
    let key = match stdin().is_terminal() {
        true => rpassword::prompt_password("Key: "),
        false => std::io::read_to_string(stdin().take(MOST_BYTES_READ)),
    };
    let key = key.map_err(|error| invalid("Could not read the key.".into()).caused_by(&error))?;
    Ok(key.trim_start_matches('\u{feff}').into())
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
