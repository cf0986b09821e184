//! Google Merchant Center's feed as RSS or Atom.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::BufReader;

use errand_net::Result;
use fnv::FnvHashMap;
use quick_xml::NsReader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::ResolveResult;

use super::columns::{Column, Terms, column_of};
use super::record::Record;
use super::rows::Rows;
use super::text::Text;
use super::{not_utf8, unreadable};
use crate::error::invalid;
use crate::text::words_of_html;

const MAX_DEPTH: usize = 100;

/// Whether an element is in Google's namespace, and its name's rank. The greater fills the column: `price`, not `rrp`.
type Standing = (bool, Reverse<usize>);

/// An `item` or `entry` that is being read.
struct Item {
    record: Record<'static>,
    depth: usize,
    /// The open child's column.
    column: Option<(Column, Standing)>,
    /// Of the element that filled each column.
    filled_by: Vec<(Column, Standing)>,
    text: String,
    /// The open child's own children, by name.
    parts: Vec<(String, String)>,
}

pub(super) fn read(text: Text, rows: &mut Rows) -> Result<()> {
    let mut reader = NsReader::from_reader(BufReader::new(text));
    (reader.config_mut().expand_empty_elements, reader.config_mut().allow_dangling_amp) = (true, true);
    let (mut buffer, mut line, mut depth, mut item, mut items) = (Vec::new(), 1, 0, None::<Item>, 0);
    let mut columns = FnvHashMap::default();
    loop {
        line += buffer.drain(..).filter(|byte| *byte == b'\n').count() as u64;
        if item.is_none() {
            reader.get_mut().get_mut().begin_row();
        }
        let (space, event) = reader.read_resolved_event_into(&mut buffer).map_err(|error| match error {
            quick_xml::Error::Encoding(_) => not_utf8(line),
            quick_xml::Error::Io(error) => unreadable(error),
            error => invalid(format!("The XML is broken at line {line}: {error}.")),
        })?;
        match (event, &mut item) {
            (Event::Start(_), _) if depth == MAX_DEPTH => return Err(invalid("The XML is nested over 100 deep.")),
            (Event::Start(tag), open) => {
                depth += 1;
                let name = tag.local_name().into_inner();
                match open {
                    None if ["item", "entry"].iter().any(|it| name.eq_ignore_ascii_case(it)) => {
                        *open = Some(Item::new(line, depth))
                    }
                    Some(item) if depth == item.depth + 1 => {
                        if !columns.contains_key(name) && columns.len() < 1000 {
                            columns.insert(name.to_owned(), column_of(name).map(|it| (it.0, Reverse(it.1))));
                        }
                        let known = columns.get(name).copied().flatten().zip(is_googles(&space));
                        item.column = known.map(|((column, rank), is_googles)| (column, (is_googles, rank)));
                        item.text = atom_link(&tag).unwrap_or_default();
                    }
                    Some(item) => {
                        item.text.push(' ');
                        item.parts.push((name.into(), String::new()));
                    }
                    None => {}
                }
            }
            (Event::End(_), open) => {
                if let Some(item) = open.take_if(|item| item.depth == depth) {
                    items += 1;
                    rows.add(item.record)?;
                }
                open.iter_mut().filter(|item| depth == item.depth + 1).for_each(Item::close_child);
                depth -= 1;
            }
            (Event::Text(text), Some(item)) => item.add(&text, depth),
            (Event::CData(text), Some(item)) => item.add(&text, depth),
            (Event::GeneralRef(name), Some(item)) => {
                // Feeds also use HTML's entities.
                let entity = format!("&{};", &*name);
                item.add(&unescape(&entity).unwrap_or_else(|_| format!("{:1}", words_of_html(&entity)).into()), depth);
            }
            (Event::Eof, _) if depth > 0 => return Err(invalid("The XML is cut short: it ends inside an element.")),
            (Event::Eof, _) if items == 0 => {
                return Err(invalid("The XML is no Merchant feed: it has no item or entry."));
            }
            (Event::Eof, _) => return Ok(()),
            _ => {}
        }
    }
}

/// `None` for someone else's namespace, where `price` may mean anything.
fn is_googles(space: &ResolveResult) -> Option<bool> {
    match space {
        ResolveResult::Bound(name) if name.0.contains("//base.google.com/ns/1.0") => Some(true),
        ResolveResult::Bound(name) => {
            ["/2005/Atom", "/atom/ns#", "/rss/1.0/"].iter().any(|it| name.0.ends_with(it)).then_some(false)
        }
        ResolveResult::Unknown(prefix) => (prefix == "g").then_some(true),
        ResolveResult::Unbound => Some(false),
    }
}

fn atom_link(tag: &BytesStart) -> Option<String> {
    let attribute = |name| Some(unescape(&tag.try_get_attribute(name).ok()??.value).ok()?.into_owned());
    attribute("href").filter(|_| attribute("rel").is_none_or(|rel| rel == "alternate"))
}

impl Item {
    fn new(line: u64, depth: usize) -> Self {
        Self {
            record: Record::new(line, Cow::Owned(Terms::default())),
            depth,
            column: None,
            filled_by: Vec::new(),
            text: String::new(),
            parts: Vec::new(),
        }
    }

    fn add(&mut self, text: &str, depth: usize) {
        match self
            .parts
            .last_mut()
            .filter(|_| depth > self.depth + 1 && self.column.is_some_and(|it| it.0 == Column::Shipping))
        {
            Some((_, part)) => part.push_str(text),
            None => self.text.push_str(text),
        }
    }

    fn close_child(&mut self) {
        let (parts, text) = (std::mem::take(&mut self.parts), std::mem::take(&mut self.text));
        let Some((column, standing @ (is_googles, _))) = self.column.take() else { return };
        let best = self.filled_by.iter().filter(|it| it.0 == column).map(|it| it.1).max();
        let prevails = Some(standing) > best || (is_googles && (Some(standing) == best || column == Column::Category));
        let part = |name: &str| parts.iter().find(|(own, _)| own == name).map_or("", |(_, text)| text.trim());
        let text = match (column, self.record.get(column)) {
            // A rate for some postcodes is not the country's.
            (Column::Shipping, _) if !part("postal_code").is_empty() => return,
            (Column::Shipping, earlier) if !parts.is_empty() => {
                format!("{earlier},{}:{}::{}", part("country"), part("region"), part("price"))
            }
            _ if text.trim().is_empty() || !prevails => return,
            (Column::Category, earlier) if !earlier.is_empty() => format!("{earlier}\n{}", text.trim()),
            _ => text.trim().into(),
        };
        self.filled_by.extend((Some(standing) > best).then_some((column, standing)));
        self.record.set(column, text);
    }
}
