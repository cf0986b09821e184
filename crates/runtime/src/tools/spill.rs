//! Results too long to send whole. The model gets the head and the tail, and can page through the rest.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use errand_net::{Error, ErrorCode, Result};
use serde_json::json;

use super::{Effect, ToolDefinition};

const PAGER: &str = "read_result";
const MAX_RESULT_BYTES: usize = 50_000;
const HEAD_BYTES: usize = 32_000;
const TAIL_BYTES: usize = 16_000;
const PAGE_BYTES: u64 = 40_000;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const LOCK_FILE: &str = "lock";

pub(super) fn pager() -> ToolDefinition {
    let properties = json!({ "id": { "type": "string" }, "offset": { "type": "integer", "minimum": 0 } });
    let parameters = json!({ "type": "object", "properties": properties, "required": ["id", "offset"] });
    let description = "Read more of a tool result that was cut. Only for a result that says so.";
    // A result is filtered before it is spilled.
    ToolDefinition { trusted: Some(true), ..ToolDefinition::new(PAGER, description, parameters, Effect::Read) }
}

pub(crate) fn how_to_page(id: &str, offset: usize) -> String {
    format!("To read them, call {PAGER} with {}.", json!({ "id": id, "offset": offset }))
}

pub(crate) struct Spills {
    folder: PathBuf,
    cap: u64,
}

impl Spills {
    pub fn new(folder: PathBuf, cap: u64) -> Self {
        Self { folder, cap }
    }

    /// What the model is to read, and the id of the file that has the whole. A short result passes unchanged.
    pub async fn cut(self: &Arc<Self>, text: String) -> (String, Option<String>) {
        if text.len() <= MAX_RESULT_BYTES {
            return (text, None);
        }
        let (head_end, tail_start) =
            (text.floor_char_boundary(HEAD_BYTES), text.ceil_char_boundary(text.len() - TAIL_BYTES));
        let (head, tail, total) = (text[..head_end].to_owned(), text[tail_start..].to_owned(), text.len());
        let saved = self.off_thread(move |spills| spills.save(&text)).await;
        let id = saved.inspect_err(|error| tracing::warn!(%error, "a long result could not be kept")).ok();
        let rest = match &id {
            Some(id) => how_to_page(id, head_end),
            None => "They could not be kept.".into(),
        };
        (format!("{head}\n[{} of {total} bytes are cut here. {rest}]\n{tail}", tail_start - head_end), id)
    }

    pub async fn page(self: &Arc<Self>, id: String, offset: u64) -> Result<String> {
        self.off_thread(move |spills| spills.read(&id, offset)).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(ErrorCode::SpillExpired, "That result is no longer kept."),
            _ => Error::new(ErrorCode::Storage, "Could not read that result.").caused_by(&error),
        })
    }

    pub async fn remove(self: &Arc<Self>, ids: Vec<String>) -> Result<()> {
        let removed = self.off_thread(move |spills| ids.iter().try_for_each(|id| remove(spills.folder.join(id)))).await;
        removed.map_err(|error| Error::new(ErrorCode::Storage, "Could not remove a spill file.").caused_by(&error))
    }

    /// Old files go even if nothing new is spilled.
    pub async fn sweep_hourly(self: Arc<Self>) {
        loop {
            let sweep = |spills: &Self| if spills.folder.exists() { spills.make_room(0).map(drop) } else { Ok(()) };
            if let Err(error) = self.off_thread(sweep).await {
                tracing::warn!(%error, "old spill files could not be removed");
            }
            tokio::time::sleep(Duration::from_secs(3600)).await;
        }
    }

    fn save(&self, text: &str) -> io::Result<String> {
        if text.len() as u64 > self.cap {
            return Err(io::Error::other("it is larger than limits.spillBytes"));
        }
        fs::create_dir_all(&self.folder)?;
        let _turn = self.make_room(text.len() as u64)?;
        let id = uuid::Uuid::new_v4().simple().to_string();
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let path = self.folder.join(&id);
        let written = options.write(true).create_new(true).open(&path)?.write_all(text.as_bytes());
        written.or_else(|error| remove(path).and(Err(error)))?;
        Ok(id)
    }

    /// Removes what has expired, and then the oldest, until `needed` bytes fit. The lock that it returns keeps every
    /// other process from taking that room.
    fn make_room(&self, needed: u64) -> io::Result<File> {
        let turn = File::create(self.folder.join(LOCK_FILE))?;
        turn.lock()?;
        let entries = fs::read_dir(&self.folder)?.flatten().filter(|entry| entry.file_name() != LOCK_FILE);
        let described = |entry: fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        };
        let mut files: Vec<_> = entries.filter_map(described).collect();
        files.sort_unstable();
        let mut used = needed + files.iter().map(|(_, size, _)| size).sum::<u64>();
        for (written, size, path) in files {
            if used <= self.cap && !has_expired(written) {
                break;
            }
            remove(path)?;
            used -= size;
        }
        Ok(turn)
    }

    fn read(&self, id: &str, offset: u64) -> io::Result<String> {
        let mut file = File::open(self.folder.join(id))?;
        let metadata = file.metadata()?;
        if has_expired(metadata.modified()?) {
            return Err(ErrorKind::NotFound.into());
        }
        let (mut bytes, total) = (Vec::new(), metadata.len());
        let offset = file.seek(SeekFrom::Start(offset.min(total)))?;
        file.take(PAGE_BYTES).read_to_end(&mut bytes)?;
        // Either edge may fall inside a character.
        let skipped = bytes.iter().take_while(|byte| **byte & 0xc0 == 0x80).count();
        let text = bytes[skipped..].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Ok(match offset + (skipped + text.len()) as u64 {
            next if next < total => format!("{text}\n[{} bytes remain. The next offset is {next}.]", total - next),
            _ => format!("{text}\n[That is the end, at {total} bytes.]"),
        })
    }

    async fn off_thread<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let spills = self.clone();
        tokio::task::spawn_blocking(move || work(&spills)).await?
    }
}

fn has_expired(written: SystemTime) -> bool {
    written.elapsed().is_ok_and(|age| age > KEPT_FOR)
}

fn remove(path: PathBuf) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
