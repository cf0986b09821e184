//! Fetches the rest of a large file.

use std::io::SeekFrom;
use std::path::Path;

use digest_io::IoWrapper;
use errand_net::{Error, ErrorCode, Http, Result, retry_wait, transport_error};
use reqwest::header::CONTENT_RANGE;
use reqwest::{Method, StatusCode};
use sha2::{Digest, Sha256};
use tokio::fs::File;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};

use crate::Remote;
use crate::transfer::{send, unless_stalled};

/// A failure that came after progress is not counted, so a poor line gets there in the end.
pub(crate) async fn download(
    remote: &Remote,
    mut file: File,
    http: &Http,
    mut on_progress: impl FnMut(u64),
) -> Result<()> {
    let (mut attempt, mut furthest) = (0, 0);
    while let Err(error) = fetch_rest(remote, &mut file, http, &mut on_progress).await {
        let held = file.seek(SeekFrom::End(0)).await.map_err(write_error)?;
        (attempt, furthest) = (if held > furthest { 1 } else { attempt + 1 }, furthest.max(held));
        tokio::time::sleep(retry_wait(&error, attempt).ok_or(error)?).await;
    }
    // A write's own failure is told by the next call.
    file.flush().await.map_err(write_error)?;
    file.sync_all().await.map_err(write_error)
}

async fn fetch_rest(remote: &Remote, file: &mut File, http: &Http, on_progress: &mut impl FnMut(u64)) -> Result<()> {
    let mut held = file.seek(SeekFrom::End(0)).await.map_err(write_error)?;
    on_progress(held);
    if held >= remote.bytes {
        return Ok(());
    }
    let mut response = send(http, Method::GET, &remote.url, held).await?;
    let range = response.headers().get(CONTENT_RANGE).and_then(|range| range.to_str().ok()).unwrap_or_default();
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0).await.map_err(write_error)?;
        held = file.rewind().await.map_err(write_error)?;
    } else if !range.starts_with(&format!("bytes {held}-")) {
        return Err(Error::new(ErrorCode::BadReply, "The server sent another part of the file than was asked for."));
    }
    while let Some(chunk) =
        unless_stalled(response.chunk()).await?.map_err(|error| transport_error(&remote.url, error))?
    {
        held += chunk.len() as u64;
        if held > remote.bytes {
            return Err(Error::new(ErrorCode::BadReply, "The file is longer than its server said."));
        }
        file.write_all(&chunk).await.map_err(write_error)?;
        on_progress(held);
    }
    (held == remote.bytes).then_some(()).ok_or_else(|| Error::new(ErrorCode::Transport, "The download ended early."))
}

/// Of what is on the disk, which covers earlier tries too.
pub(crate) async fn sha256_of(path: &Path) -> Result<String> {
    let mut file = std::fs::File::open(path).map_err(Error::storage("read", path))?;
    let hashed = tokio::task::spawn_blocking(move || {
        let mut hasher = IoWrapper(Sha256::new());
        std::io::copy(&mut file, &mut hasher).map(|_| hex::encode(hasher.0.finalize()))
    });
    hashed.await.unwrap_or_else(|panic| Err(panic.into())).map_err(Error::storage("read", path))
}

fn write_error(error: std::io::Error) -> Error {
    Error::new(ErrorCode::Storage, "Could not write the model to disk.").caused_by(&error)
}
