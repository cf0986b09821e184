//! A delimited file as spreadsheets save it: any usual separator, and perhaps a title above the header.

use std::io::Read;
use std::sync::LazyLock;

use csv::{ByteRecord, ReaderBuilder};
use errand_net::Result;
use regex::Regex;

use super::columns::{Column, Header};
use super::rows::Rows;
use super::text::Text;
use super::{not_utf8, unreadable};
use crate::error::invalid;
use crate::money::parse_price;
use crate::text::pattern;

const SEPARATORS: [u8; 4] = *b"\t,;|";

pub(super) fn read(text: Text, rows: &mut Rows) -> Result<()> {
    let (index, separator, mut header) = find_header(text.head())?;
    let mut reader = reader(LineFeeds::new(text), separator);
    reader.byte_records().nth(index);
    let mut record = ByteRecord::new();
    loop {
        reader.get_mut().text.begin_row();
        if !reader.read_byte_record(&mut record).map_err(unreadable)? {
            return Ok(());
        }
        // The record's own position is before any blank lines that precede it, so count back from its end.
        let breaks = record.as_slice().iter().filter(|byte| **byte == b'\n').count() as u64;
        // Every line has an end, so only an open quotation takes the reader to the end of the text.
        let runs_to_the_end = reader.get_ref().is_at_end;
        let line = reader.position().line() - breaks - u64::from(!runs_to_the_end);

        let cells = record.iter().map(|cell| str::from_utf8(cell).map(str::trim));
        let cells: Vec<_> = cells.collect::<Result<_, _>>().map_err(|_| not_utf8(line))?;
        if runs_to_the_end
            || (breaks > 0 && (0..cells.len()).any(|at| holds_rows(&header, &cells, at, separator.into())))
        {
            return Err(invalid(format!("A quotation mark on line {line} is never closed.")));
        }
        match fault_in(&header, &cells, separator) {
            Some(cause) => rows.skip(&header.terms, line, cause)?,
            None => rows.add_cells(&mut header, line, &cells)?,
        }
    }
}

/// A stray quotation mark swallows the rows up to the next one. A description may have lines and commas honestly, so
/// there its lines must also complete a row that has a price.
fn holds_rows(header: &Header, cells: &[&str], at: usize, separator: char) -> bool {
    let (cell, width) = (cells[at], header.cells.len());
    let Some(((first, _), (_, last))) = cell.split_once('\n').zip(cell.rsplit_once('\n')) else { return false };
    if Some(at) == header.place(Column::Title) || cells.len() != width {
        return cell.matches(separator).count() + 1 >= width;
    }
    let [first, last] = [first, last].map(|line| line.split(separator).collect::<Vec<_>>());
    let price =
        header.place(Column::Price).and_then(|price| if price > at { first.get(price - at) } else { last.get(price) });
    first.len() >= width - at
        && last.len() > at
        && price.is_some_and(|price| matches!(parse_price(price, None.into()), Ok(Some(_))))
}

fn fault_in(header: &Header, cells: &[&str], separator: u8) -> Option<String> {
    let (width, price) = (header.cells.len(), header.place(Column::Price));
    if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
        return Some(format!("it has {} cells, but the header has {width}", cells.len()));
    }
    // Spreadsheets drop empty cells at a row's end, but a row that stops before its price is broken.
    if Some(cells.len()) <= price && cells.iter().any(|cell| !cell.is_empty()) {
        return Some("it ends before the price column".into());
    }
    static REST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[0-9]{2}|[0-9]{3}(?:\.[0-9]{2})?)$"));
    static REMARKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u:note|comment|remark|descr)|备注|備註"));
    let at = price.filter(|_| separator == b',')?;
    let (whole, rest) = (cells.get(at)?, cells.get(at + 1)?);
    let is_split = whole.ends_with(|c: char| c.is_ascii_digit())
        && !whole.contains('.')
        && REST.is_match(rest)
        && REMARKS.is_match(header.cells.get(at + 1)?);
    is_split.then(|| format!("its price may be {whole} or {whole},{rest}; put a price with a comma in quotation marks"))
}

/// The first row that is one with any separator, and its place among the rows.
fn find_header(head: &[u8]) -> Result<(usize, u8, Header)> {
    let mut first = None::<(usize, u8, Result<Header>)>;
    for separator in SEPARATORS {
        let rows = reader(head, separator).into_byte_records().map_while(Result::ok);
        let rows = rows.take(first.as_ref().map_or(usize::MAX, |(index, ..)| *index));
        let headers =
            rows.map(|row| Header::read(row.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect()));
        first = headers.enumerate().find_map(|(index, header)| Some((index, separator, header?))).or(first);
    }
    let bad_byte = str::from_utf8(head).err().filter(|error| error.error_len().is_some());
    match (first, bad_byte) {
        (Some((index, separator, Ok(header))), None) => Ok((index, separator, header)),
        (_, Some(error)) => Err(not_utf8(head[..error.valid_up_to()].split(|byte| *byte == b'\n').count() as u64)),
        (Some((.., Err(error))), _) => Err(error),
        (None, _) => Err(Header::missing()),
    }
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// Ends every line, the last too, with one line feed, since that is what the CSV reader counts.
struct LineFeeds<R> {
    text: R,
    last: u8,
    is_at_end: bool,
}

impl<R> LineFeeds<R> {
    fn new(text: R) -> Self {
        Self { text, last: b'\n', is_at_end: false }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            if read == 0 {
                self.is_at_end = b"\r\n".contains(&std::mem::replace(&mut self.last, b'\n'));
                return if self.is_at_end { Ok(0) } else { (&b"\n"[..]).read(buffer) };
            }
            let mut kept = 0;
            for at in 0..read {
                let byte = buffer[at];
                if (std::mem::replace(&mut self.last, byte), byte) != (b'\r', b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
