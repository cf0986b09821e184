//! Reads that stop at a limit, whatever is at the other end.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use reqwest::Response;

use crate::{Error, ErrorCode, Result, transport_error};

const MAX_TEXT_BYTES: u64 = 16 << 20;

/// For settings, certificates and the like.
pub(crate) fn read_bytes(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is over 16 MB"));
    }
    Ok(bytes)
}

pub fn read_text(source: impl Read) -> io::Result<String> {
    String::from_utf8(read_bytes(source)?).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

pub fn read_text_file(path: &Path) -> io::Result<String> {
    read_text(File::open(path)?)
}

pub async fn read_body(mut response: Response, max_bytes: usize) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| transport_error(response.url(), error))? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Err(Error::new(ErrorCode::BadReply, format!("The reply is over {max_bytes} bytes.")));
        }
    }
    Ok(body)
}
