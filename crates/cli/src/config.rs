use std::io::stdin;
use std::path::{Path, PathBuf};

use errand_api::{ConfigFile, Error, ErrorCode, Result, parse_config, read_text, read_text_file};
use serde_json::Value;

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the settings as JSON, with secrets redacted
    Show,
    /// Set one field, or all of them from a file
    Set {
        /// A field, such as budget.dayUsd
        #[arg(requires = "value", required_unless_present = "from")]
        path: Option<String>,
        /// JSON, or else text
        #[arg(allow_hyphen_values = true)]
        value: Option<String>,
        /// A file like the one that `show` prints, or - for standard input. What is redacted in it keeps its value.
        #[arg(long, value_name = "FILE", conflicts_with = "path")]
        from: Option<PathBuf>,
    },
    /// Put a field back to its default
    Unset { path: String },
}

pub fn run(data_dir: &Path, command: Command) -> Result<()> {
    let before = match ConfigFile::read(data_dir) {
        // A whole new file is how one that is not JSON gets mended.
        Err(error)
            if error.code == ErrorCode::InvalidOptions && matches!(command, Command::Set { from: Some(_), .. }) =>
        {
            ConfigFile::empty(data_dir)
        }
        read => read?,
    };
    let pairs_key_itself = matches!(&command, Command::Set { path: Some(path), .. } if path == "model");
    let mut file = before.clone();
    match command {
        Command::Show => return file.dump().map(|dump| terminal::line(&format!("{dump:#}"))),
        Command::Unset { path } if !file.has(&path) => {
            return Err(Error::new(ErrorCode::InvalidInput, format!("{path} is not set.")));
        }
        Command::Unset { path } => file.set(&path, None)?,
        Command::Set { from: Some(from), .. } => {
            let text = if from == Path::new("-") { read_text(stdin()) } else { read_text_file(&from) };
            let unread = |error| {
                Error::new(ErrorCode::InvalidInput, format!("Could not read {}.", from.display())).caused_by(&error)
            };
            file.set("", Some(parse_config(&text.map_err(unread)?)?))?
        }
        Command::Set { path, value, .. } => {
            let (path, text) = (path.unwrap_or_default(), value.unwrap_or_default());
            // 8080 is a number for one field, and text for another.
            match serde_json::from_str::<Value>(&text).map(|json| file.set(&path, Some(json))) {
                Ok(Err(error)) => file.set(&path, Some(text.into())).map_err(|_| error)?,
                Err(_) => file.set(&path, Some(text.into()))?,
                Ok(Ok(())) => {}
            }
        }
    }
    if !pairs_key_itself && file.drop_key_if_moved(&before)? {
        terminal::note("model.apiKey was for the old address, and has been unset.");
    }
    file.save()
}
