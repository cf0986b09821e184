//! Saves a thread, or a part of one, in the user's Downloads folder.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use errand_market::{Cost, LineKind, Money, Offer, Stock};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Event, EventKind, TaskResult, ThreadKey};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::Errand;

const COLUMNS: &str = "title,variant,condition,seller,price,price is,currency,unit price,per,shipping,duty,fees,tax,total,\
    total currency,total is,stock,stars,source,date,link";

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Export {
    /// Plain text, in which no seller's words can be markup.
    Conversation,
    /// As CSV, the picks of the answer to the question whose first event has this `seq`.
    Comparison {
        seq: u64,
    },
    Report,
}

impl Errand {
    /// Returns the file's path.
    pub(crate) async fn export(&self, thread_id: &str, what: Export) -> Result<PathBuf> {
        let events = self.runtime.thread(&ThreadKey::new(thread_id, None)).await?.events;
        let nothing = || Error::new(ErrorCode::InvalidInput, "There is nothing to export.");
        match what {
            _ if events.is_empty() => Err(nothing()),
            Export::Conversation => save("errand-conversation", "txt", conversation(&events).as_bytes()),
            Export::Report => save("errand-report", "md", self.incident_report(thread_id, None).await?.as_bytes()),
            Export::Comparison { seq } => {
                let ending = events.iter().find(|it| it.seq > seq && matches!(it.kind, EventKind::Done { .. }));
                let Some(Event { kind: EventKind::Done { result: Some(result), .. }, .. }) = ending else {
                    return Err(nothing());
                };
                let failed = |error| Error::new(ErrorCode::Internal, "Could not write the table.").caused_by(&error);
                save("errand-comparison", "csv", &comparison(result).map_err(failed)?)
            }
        }
    }
}

pub fn picks_of(result: &TaskResult) -> impl Iterator<Item = (Offer, Cost)> {
    result.picks.iter().filter_map(|pick| Offer::deserialize(pick).ok().zip(Cost::deserialize(pick).ok()))
}

fn conversation(events: &[Event]) -> String {
    let paragraphs = events.iter().flat_map(|event| match &event.kind {
        EventKind::Started { query } => vec![format!("> {}", query.replace('\n', "\n> "))],
        EventKind::Done { result: Some(result), .. } => {
            let picks = (1..).zip(picks_of(result)).map(|(number, (offer, _))| {
                let price =
                    offer.price.map(|price| format!("{}{price}", if offer.price_is_from { "from " } else { "" }));
                let stock = (offer.stock == Stock::OutOfStock).then(|| "out of stock".into());
                let facts =
                    [Some(offer.title), offer.variant, offer.condition, price, stock, Some(offer.seller), offer.url];
                format!("{number}. {}", Vec::from_iter(facts.into_iter().flatten()).join(" · "))
            });
            [result.text.clone()].into_iter().chain(picks).collect()
        }
        EventKind::Done { error, .. } => error.iter().map(|error| format!("({})", error.message)).collect(),
        _ => Vec::new(),
    });
    paragraphs.map(|paragraph| paragraph + "\n\n").collect()
}

fn comparison(result: &TaskResult) -> csv::Result<Vec<u8>> {
    // Without this mark, Excel reads the file in the system's own encoding.
    let mut bytes = Vec::from("\u{feff}");
    // Quoted throughout, so that a spreadsheet that parts cells at semicolons finds no new cell inside a title.
    let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(&mut bytes);
    table.write_record(COLUMNS.split(','))?;
    for (offer, cost) in picks_of(result) {
        let amount = |money: Option<Money>| money.map(|it| it.amount.to_string());
        let currency = |money: Option<Money>| Some(money?.currency?.to_string());
        let line =
            |kind| Some(amount(cost.lines.iter().find(|it| it.kind == kind)?.amount).unwrap_or("unknown".into()));
        let cells = [
            Some(offer.title),
            offer.variant,
            offer.condition,
            Some(offer.seller),
            amount(offer.price),
            offer.price_is_from.then(|| "from".into()),
            currency(offer.price),
            amount(offer.unit_price.map(|it| it.price)),
            offer.unit_price.map(|it| it.per.to_string()),
            line(LineKind::Shipping),
            line(LineKind::Duty),
            line(LineKind::Fee),
            line(LineKind::Tax),
            amount(cost.total),
            currency(cost.total),
            cost.total.and_then(|_| name_of(cost.total_is)),
            name_of(offer.stock),
            offer.rating.map(|it| it.stars.to_string()),
            Some(offer.source),
            name_of(offer.date),
            offer.url,
        ];
        table.write_record(cells.map(|cell| as_text(&cell.unwrap_or_default())))?;
    }
    table.flush()?;
    drop(table);
    Ok(bytes)
}

fn name_of(value: impl Serialize) -> Option<String> {
    json!(value).as_str().map(Into::into)
}

/// A spreadsheet would take a cell that starts so for a formula. Some that part cells at semicolons ignore the quotes too.
fn as_text(cell: &str) -> String {
    let is_formula = |part: &str| {
        part.trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    cell.split_inclusive([';', '\t', '\r', '\n'])
        .map(|part| if is_formula(part) { format!("'{part}") } else { part.into() })
        .collect()
}

/// It never writes over a file.
fn save(name: &str, extension: &str, contents: &[u8]) -> Result<PathBuf> {
    let folder = dirs::download_dir().filter(|folder| folder.is_dir()).or_else(dirs::home_dir);
    let folder = folder.ok_or_else(|| Error::new(ErrorCode::Storage, "There is no Downloads folder, and no home."))?;
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(if number == 1 {
            format!("{name}.{extension}")
        } else {
            format!("{name}-{number}.{extension}")
        });
        match File::create_new(&path).and_then(|mut file| file.write_all(contents)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            written => return written.map_err(Error::storage("save", &path)).map(|()| path.clone()),
        }
    }
}
