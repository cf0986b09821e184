//! Reads a price list into listings. Each file format gives records with the same [`columns`], and one reader turns
//! those into listings.

mod columns;
mod delimited;
mod export;
mod period;
mod price_watch;
mod record;
mod rows;
mod scratch;
mod text;
mod workbook;
mod xml;

use std::fmt;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::rc::Rc;

use errand_net::{Error, Result};
use rows::Rows;
pub use text::Encoding;
use text::{Progress, Text};

use crate::error::invalid;
use crate::listing::{Listing, MAX_TITLE_BYTES};
use crate::{Currency, DecimalMark};

const MAX_FILE_BYTES: u64 = 2 << 30;

/// What a file may not say of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileOptions {
    /// For prices that do not state theirs.
    pub currency: Option<Currency>,
    pub decimal_mark: Option<DecimalMark>,
    /// Default: UTF-8, or what a byte-order mark or an XML declaration says.
    pub encoding: Option<Encoding>,
}

/// A row that was left out.
#[derive(Clone, Debug, PartialEq)]
pub struct BadRow {
    /// From 1, as an editor counts.
    pub line: u64,
    pub cause: String,
}

impl fmt::Display for BadRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

/// Takes each row in turn. Its error ends the read.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Result<Listing, BadRow>) -> Result<()>;

/// What to assume where a row is silent.
pub(crate) struct Defaults<'a> {
    pub seller: &'a str,
}

trait File: BufRead + Seek {}
impl<T: BufRead + Seek> File for T {}

enum Format {
    PriceWatch(Text),
    Xml(Text),
    Delimited(Text),
    Workbook(Box<dyn File>),
}

pub(crate) struct Feed {
    format: Format,
    options: FileOptions,
    progress: Rc<Progress>,
}

impl Feed {
    /// The content decides the format, whatever the file is called.
    pub fn open(mut file: impl Read + Seek + 'static, options: &FileOptions) -> Result<Self> {
        // A pipe has no length.
        let size = file.seek(SeekFrom::End(0)).and_then(|size| file.rewind().map(|()| size)).unwrap_or(0);
        check_file_size(size)?;
        let progress = Rc::new(Progress { of: size, bytes: 0.into() });
        let mut file = BufReader::with_capacity(64 << 10, file);
        let format = match file.fill_buf().map_err(unreadable)? {
            [b'P', b'K', 3, 4, ..] => Format::Workbook(Box::new(file)),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(invalid(
                    "This is an old or password-protected Excel file. Save it as plain xlsx, or as CSV.",
                ));
            }
            _ => {
                let text = Text::open(file, options.encoding, progress.clone())?;
                match text.head().trim_ascii_start() {
                    [] => return Err(invalid("The file is empty.")),
                    [b'<', ..] => Format::Xml(text),
                    [b'{', ..] => Format::PriceWatch(text),
                    [b'[', rest @ ..] if rest.trim_ascii_start().first().is_none_or(|it| b"{]".contains(it)) => {
                        Format::PriceWatch(text)
                    }
                    _ => Format::Delimited(text),
                }
            }
        };
        Ok(Self { format, options: *options, progress })
    }

    pub fn progress(&self) -> Rc<Progress> {
        self.progress.clone()
    }

    /// The name that every file of this format goes under, since each is a new edition of one list.
    pub fn fixed_name(&self) -> Option<&'static str> {
        matches!(self.format, Format::PriceWatch(_)).then_some("pricewatch")
    }

    /// Who must be named beside the data.
    pub fn credit(&self) -> Option<&'static str> {
        self.fixed_name().map(|_| price_watch::CREDIT)
    }

    pub fn read(self, defaults: &Defaults, sink: Sink) -> Result<()> {
        if let Format::PriceWatch(text) = self.format {
            return price_watch::read(text, sink);
        }
        let mut rows = Rows::new(defaults, self.options, sink)?;
        match self.format {
            Format::Xml(text) => xml::read(text, &mut rows)?,
            Format::Delimited(text) => delimited::read(text, &mut rows)?,
            Format::Workbook(file) => workbook::read(file, &mut rows)?,
            Format::PriceWatch(_) => {}
        }
        rows.finish()
    }
}

pub fn check_file_size(bytes: u64) -> Result<()> {
    if bytes > MAX_FILE_BYTES { Err(invalid("A file may be 2 GB at most.")) } else { Ok(()) }
}

fn unreadable(error: impl fmt::Display) -> Error {
    invalid(format!("The file could not be read: {error}."))
}

fn not_utf8(line: u64) -> Error {
    invalid(format!(
        "Line {line} is not UTF-8 text, and its bytes could be in several encodings. Save the file as UTF-8 (in Excel, \
         \"CSV UTF-8\"), or name its encoding: --encoding windows-1252 (Western), gbk (simplified Chinese) or big5 \
         (traditional Chinese)."
    ))
}

fn check_title(listing: &Listing) -> Result<(), String> {
    match listing.title.all().map(str::len).max() {
        None => Err("it has no title".into()),
        Some(length) if length > MAX_TITLE_BYTES => Err(format!("its title is over {MAX_TITLE_BYTES} bytes long")),
        Some(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests;
