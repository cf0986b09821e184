use std::path::{Path, PathBuf};

use errand_api::{Catalog, Currency, DecimalMark, Encoding, FileOptions, ImportEvent, ImportOptions, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import a spreadsheet (CSV or xlsx), a Merchant feed, a Shopify or WooCommerce export, or a Price Watch file
    Import {
        file: PathBuf,
        /// The currency of prices that do not state one, such as USD
        #[arg(long, value_name = "CODE")]
        currency: Option<Currency>,
        /// The decimal mark, where the file leaves it in doubt: dot or comma
        #[arg(long, value_name = "MARK")]
        decimal: Option<DecimalMark>,
        /// The encoding, if it is not UTF-8: windows-1252, gbk, big5 and others
        #[arg(long, value_name = "NAME")]
        encoding: Option<Encoding>,
        /// The catalogue to create or replace [default: the file's name, or "pricewatch"]
        #[arg(long)]
        name: Option<String>,
    },
    /// List the imported catalogues
    List,
    /// Remove a catalogue
    Remove { name: String },
}

pub fn run(data_dir: &Path, command: Command) -> Result<()> {
    let catalog = Catalog::new(data_dir);
    match command {
        Command::Import { file, currency, decimal, encoding, name } => import(
            &catalog,
            &file,
            &ImportOptions {
                name,
                file: FileOptions { currency, decimal_mark: decimal, encoding },
                keeps_existing: false,
            },
        ),
        Command::List => list(&catalog),
        Command::Remove { name } => {
            catalog.remove(&name)?;
            terminal::line(&format!("Removed {name}."));
            Ok(())
        }
    }
}

fn import(catalog: &Catalog, file: &Path, options: &ImportOptions) -> Result<()> {
    let style = ProgressStyle::with_template("Importing {wide_bar} {percent}%").expect("the template is fixed");
    let bar = ProgressBar::no_length().with_style(style);
    let imported = catalog.import(file, options, |event| match event {
        ImportEvent::Progress { bytes, of } => {
            bar.set_length(of);
            bar.set_position(bytes);
        }
        ImportEvent::Skipped(row) => bar.suspend(|| terminal::note(&format!("Skipped {row}"))),
    });
    bar.finish_and_clear();
    let report = imported?;

    let (info, verb) = (&report.catalog, if report.replaced { "Replaced" } else { "Imported" });
    let skipped = if report.skipped > 0 { format!(", {} skipped", report.skipped) } else { String::new() };
    terminal::line(&format!("{verb} {}: {}{skipped}.", info.name, offers(info.offers)));
    if let Some(credit) = &info.credit {
        terminal::line(&format!("Source: {credit}."));
    }
    if report.without_currency > 0 {
        let count = offers(report.without_currency);
        terminal::note(&format!("The currency is unknown for {count}. To set it, import again with --currency CODE."));
    }
    Ok(())
}

fn list(catalog: &Catalog) -> Result<()> {
    let catalogs = catalog.list()?;
    if catalogs.is_empty() {
        terminal::note("Nothing is imported, so with no source on, questions go to the sample shop.");
    }
    for info in catalogs {
        terminal::line(&format!("{}\t{}\t{}\t{}", info.name, offers(info.offers), info.date, info.file));
    }
    Ok(())
}

fn offers(count: u64) -> String {
    format!("{count} offer{}", if count == 1 { "" } else { "s" })
}
