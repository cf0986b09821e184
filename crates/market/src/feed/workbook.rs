//! Excel's xlsx. Each visible sheet that has a header is read.

use std::io::{Read, Seek};
use std::sync::LazyLock;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use errand_net::Result;
use regex::Regex;
use rust_decimal::prelude::FromPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};

use super::columns::{Header, Terms};
use super::rows::Rows;
use super::{MAX_FILE_BYTES, unreadable};
use crate::Unit;
use crate::error::invalid;
use crate::text::pattern;

/// A workbook's texts and styles are held in memory.
const MAX_HELD_BYTES: u64 = 256 << 20;
/// Excel holds 32,767 characters.
const MAX_CELL_BYTES: usize = 128 << 10;
const HEADER_ROWS: u32 = 1000;
const MAX_COLUMNS: usize = 1000;

pub(super) fn read(mut file: impl Read + Seek, rows: &mut Rows) -> Result<()> {
    check_size(&mut file)?;
    let mut book = Xlsx::new(file)
        .map_err(|error| invalid(format!("The file is a zip archive, but no xlsx workbook: {error}.")))?;
    let sheets = book
        .sheets_metadata()
        .iter()
        .filter(|it| it.visible == SheetVisible::Visible && it.typ == SheetType::WorkSheet);
    let names: Vec<_> = sheets.map(|sheet| sheet.name.clone()).collect();
    // A text is stored once, however many cells show it.
    let (mut has_any_header, mut text_bytes) = (false, 0);
    for name in &names {
        let label = if names.len() > 1 { name.clone() } else { String::new() };
        let mut cells = book.worksheet_cells_reader(name).map_err(unreadable)?;
        let formats =
            cells.styles().iter().map(|style| style.number_format.as_ref().map(|it| Format::read(&it.format_code)));
        let formats: Vec<_> = formats.map(Option::unwrap_or_default).collect();
        let (mut header, mut row, mut number, mut is_empty) = (None::<Header>, Vec::<String>::new(), 0, true);
        loop {
            let cell = cells.next_cell_with_style_id().map_err(unreadable)?;
            if cell.as_ref().is_none_or(|(cell, _)| cell.get_position().0 != number) {
                let row = std::mem::take(&mut row);
                is_empty &= row.iter().all(String::is_empty);
                match &mut header {
                    Some(header) => rows.add_cells(
                        header,
                        u64::from(number) + 1,
                        &row.iter().map(|it| it.trim()).collect::<Vec<_>>(),
                    )?,
                    None if number > HEADER_ROWS => break,
                    None => {
                        header = Header::read(row)
                            .transpose()?
                            .map(|it| Header { terms: Terms { sheet: label.clone(), ..it.terms }, ..it })
                    }
                }
            }
            let Some((cell, style)) = cell else { break };
            let column = cell.get_position().1 as usize;
            number = cell.get_position().0;
            if column < MAX_COLUMNS {
                row.resize(row.len().max(column + 1), String::new());
                row[column] = text_of(cell.get_value(), formats.get(style).unwrap_or(&Format::default()));
                text_bytes += row[column].len() as u64;
                if row[column].len() > MAX_CELL_BYTES || text_bytes > MAX_FILE_BYTES {
                    return Err(invalid(format!(
                        "Row {}: a cell may hold 128 KB, and all of them 2 GB, at most.",
                        u64::from(number) + 1
                    )));
                }
            }
        }
        has_any_header |= header.is_some();
        if header.is_none() && !is_empty && names.len() > 1 {
            rows.skip(
                &Terms { sheet: label, ..Terms::default() },
                1,
                "it has no header with a title and a price".into(),
            )?;
        }
    }
    if has_any_header { Ok(()) } else { Err(Header::missing()) }
}

fn check_size(file: &mut (impl Read + Seek)) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).map_err(unreadable)?;
    let mut sizes = [0u64; 2];
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(unreadable)?;
        let name = part.name_raw();
        let is_held = name.ends_with(b".rels") || (!name.starts_with(b"xl/worksheets/") && name.ends_with(b".xml"));
        sizes[usize::from(is_held)] = sizes[usize::from(is_held)].saturating_add(part.size());
    }
    if sizes[0] > MAX_FILE_BYTES || sizes[1] > MAX_HELD_BYTES {
        return Err(invalid("A workbook may unpack to 2 GB of sheets and 256 MB of text at most. Save it as CSV."));
    }
    Ok(())
}

/// What a number format adds to the number that a person sees.
#[derive(Default)]
struct Format {
    /// The € of `[$€-407]`, or the 万元 of `0.0"万元"`.
    sign: String,
    /// If it shows cents, the price is to the cent.
    decimals: Option<u32>,
}

impl Format {
    fn read(code: &str) -> Self {
        static SIGN: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"\[\$([^-\]]+)|\[[^\]]*\]|"([^"]+)"|([A-Z]{0,2}[€£¥￥₹$])"#));
        let code = code.split(';').next().unwrap_or(code).replace('\\', "");
        let is_sign = |sign: &&str| {
            Unit::parse(sign).is_some_and(|unit| unit != Unit::Local)
                || (sign.starts_with(['万', '萬']) && !code.contains([',', '!']))
        };
        let signs = SIGN.captures_iter(&code).filter_map(|found| found.iter().skip(1).flatten().next());
        let decimals = code
            .split_once("0.")
            .map(|(_, rest)| rest.bytes().take_while(|digit| b"0#".contains(digit)).count() as u32);
        Self {
            sign: signs.map(|sign| sign.as_str().trim()).find(is_sign).unwrap_or_default().into(),
            decimals: decimals.filter(|count| *count >= 2),
        }
    }
}

fn text_of(value: &DataRef, format: &Format) -> String {
    match value {
        DataRef::Int(number) => format!("{number}{}", format.sign),
        DataRef::Float(number) => {
            // Excel keeps 15 digits.
            let Some(number) = Decimal::from_f64(*number).and_then(|it| it.round_sf(15)) else { return "#NUM!".into() };
            let number = number
                .round_dp_with_strategy(format.decimals.unwrap_or(15), RoundingStrategy::MidpointAwayFromZero)
                .normalize();
            // A fourth decimal shows that three are no group of thousands.
            format!("{number}{}{}", if number.scale() == 3 { "0" } else { "" }, format.sign)
        }
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
