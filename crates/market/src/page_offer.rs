//! The offer on a product page, at a link or in a file.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use url::Url;

use crate::error::invalid;
use crate::listing::{Listing, Origin};
use crate::sources::read_page;
use crate::{Language, Market, Offer, page};

/// The source of an offer that was read from a link.
pub(crate) const PAGE: &str = "page";
const PAGE_WAIT: Duration = Duration::from_secs(20);

impl Market {
    /// Only an address that `is_named` by the computer's own user may be a private one.
    pub async fn offer_at(&self, url: &Url, is_named: bool) -> Result<Offer> {
        let late = |_| Error::new(ErrorCode::Timeout, "The page did not load within 20 s.");
        Ok(offer_of(&tokio::time::timeout(PAGE_WAIT, read_page(&self.http, url, is_named)).await.map_err(late)??))
    }

    /// A saved page, which may be gzipped. `url` is where it came from.
    pub fn offer_in(file: &Path, url: Option<&Url>) -> Result<Offer> {
        let read = |source: &mut dyn Read| {
            let mut bytes = Vec::new();
            let read = source.take(page::MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
            read.map(|_| bytes).map_err(|error| invalid(format!("Could not read {}: {error}.", file.display())))
        };
        let mut bytes = read(
            &mut File::open(file).map_err(|error| invalid(format!("Could not open {}: {error}.", file.display())))?,
        )?;
        if bytes.starts_with(&[0x1f, 0x8b]) {
            bytes = read(&mut flate2::read::MultiGzDecoder::new(&bytes[..]))?;
        }
        Ok(offer_of(&page::read(&bytes, None, url)?))
    }
}

fn offer_of(listing: &Listing) -> Offer {
    let mut offer = listing.offer(&listing.quotes[0], &Origin::today(PAGE), Language::English);
    listing.add_unit_price(&mut offer);
    offer
}
