//! The folder of installed models. `NAME.gguf` is whole and checked; `NAME.CHECKSUM.part` is on its way.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use errand_net::{Error, ErrorCode, Http, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::Remote;
use crate::download::{download, sha256_of};

/// Left free, so that a download does not take the journal's last room.
const SPARE_BYTES: u64 = 100 << 20;

#[derive(Clone)]
pub struct Library {
    folder: PathBuf,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "InstalledModel")]
pub struct Installed {
    pub name: String,
    pub bytes: u64,
    /// False for a download that has not finished.
    pub is_whole: bool,
    #[serde(skip)]
    path: PathBuf,
}

impl Library {
    pub fn of(data_dir: &Path) -> Self {
        Self { folder: data_dir.join("models") }
    }

    pub fn list(&self) -> Result<Vec<Installed>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::storage("read", &self.folder))?,
        };
        let describe = |entry: fs::DirEntry| {
            let (path, file) = (entry.path(), entry.file_name().into_string().ok()?);
            let whole = file.strip_suffix(".gguf");
            let name = whole.or_else(|| Some(file.strip_suffix(".part")?.rsplit_once('.')?.0))?;
            Some(Installed { name: name.into(), bytes: path.metadata().ok()?.len(), is_whole: whole.is_some(), path })
        };
        let mut models: Vec<_> = entries.flatten().filter_map(describe).collect();
        models.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(models)
    }

    /// The GGUF file of that name, or else an installed model's.
    pub fn path_of(&self, model: &str) -> Result<PathBuf> {
        let is_a_file = model.ends_with(".gguf") && Path::new(model).is_file();
        let installed = self.list()?.into_iter().find(|it| it.is_whole && it.is_called(model) && !is_a_file);
        let path = installed.map_or(model.into(), |it| it.path);
        let path = std::path::absolute(path).ok().filter(|path| path.is_file()).ok_or_else(|| {
            let message = format!("{model:?} is neither an installed model nor a file. See `errand model list`.");
            Error::new(ErrorCode::InvalidOptions, message)
        })?;
        check_is_gguf(&path, model).map(|()| path)
    }

    /// What stands for the model in settings, whatever folder they are read from.
    pub fn name_to_keep(&self, model: &str) -> Result<String> {
        let path = self.path_of(model)?;
        if let Some(installed) =
            self.list()?.into_iter().find(|it| it.path.canonicalize().ok() == path.canonicalize().ok())
        {
            return Ok(installed.name);
        }
        // The file itself may be a link to a name that says nothing, as in Hugging Face's cache.
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        Ok(folder.zip(path.file_name()).map_or(path.clone(), |(folder, file)| folder.join(file)).display().to_string())
    }

    /// How much of it is yet to be downloaded. Fails if the disk has no room for that.
    pub fn bytes_needed(&self, remote: &Remote) -> Result<u64> {
        let (whole, part) = self.paths_for(remote);
        let held = if whole.exists() { remote.bytes } else { part.metadata().map_or(0, |file| file.len()) };
        let needed = remote.bytes.saturating_sub(held);
        fs::create_dir_all(&self.folder).map_err(Error::storage("create", &self.folder))?;
        let free = fs4::available_space(&self.folder).map_err(Error::storage("measure", &self.folder))?;
        if needed == 0 || needed.saturating_add(SPARE_BYTES) <= free {
            return Ok(needed);
        }
        let [needed, free] = [needed.saturating_add(SPARE_BYTES), free].map(|bytes| bytes / 1_000_000);
        let message = format!("{} needs {needed} MB, and the disk has {free} MB free.", remote.name);
        Err(Error::new(ErrorCode::Storage, message))
    }

    /// Drop the future to stop: the next try goes on from there. `on_progress` hears how many bytes are on disk.
    pub async fn install(&self, remote: &Remote, http: &Http, on_progress: impl FnMut(u64)) -> Result<()> {
        self.bytes_needed(remote)?;
        let (whole, part) = self.paths_for(remote);
        if whole.exists() {
            let message = format!("Another model is installed as {}. Remove it first.", remote.name);
            let is_same = sha256_of(&whole).await? == remote.sha256;
            return is_same.then_some(()).ok_or_else(|| Error::new(ErrorCode::InvalidInput, message));
        }
        let file = File::options().create(true).write(true).truncate(false).open(&part);
        let file = file.map_err(Error::storage("write to", &part))?;
        let lock = file.try_clone().map_err(Error::storage("write to", &part))?;
        lock_against_others(&lock, &remote.name)?;
        download(remote, file.into(), http, on_progress).await?;
        // Windows lets no other handle read a file that is locked.
        if cfg!(windows) {
            let _ = lock.unlock();
        }

        let checked = match sha256_of(&part).await? == remote.sha256 {
            true => check_is_gguf(&part, &remote.name),
            false => Err(Error::new(ErrorCode::BadReply, "The download does not match its checksum, and was deleted.")),
        };
        checked.inspect_err(|_| _ = fs::remove_file(&part))?;
        fs::rename(&part, &whole).map_err(Error::storage("save", &whole))
    }

    /// With any unfinished download of it. Returns the name that it had.
    pub fn remove(&self, model: &str) -> Result<String> {
        let missing = || Error::new(ErrorCode::InvalidInput, format!("No model is installed as {model:?}."));
        let remove = |Installed { name, path, is_whole, .. }| {
            let part = File::open(&path).ok().filter(|_| !is_whole);
            part.iter().try_for_each(|part| lock_against_others(part, &name))?;
            fs::remove_file(&path).map_err(Error::storage("remove", &path)).map(|()| Some(name))
        };
        let mut meant = self.list()?.into_iter().filter(|it| it.is_called(model));
        meant.try_fold(None, |_, it| remove(it))?.ok_or_else(missing)
    }

    /// A file that has changed at its source starts afresh.
    fn paths_for(&self, Remote { name, sha256, .. }: &Remote) -> (PathBuf, PathBuf) {
        (self.folder.join(format!("{name}.gguf")), self.folder.join(format!("{name}.{sha256:.12}.part")))
    }
}

impl Installed {
    fn is_called(&self, name: &str) -> bool {
        self.name == name.strip_suffix(".gguf").unwrap_or(name)
    }
}

fn lock_against_others(part: &File, name: &str) -> Result<()> {
    part.try_lock().map_err(|_| Error::new(ErrorCode::InvalidInput, format!("{name} is being downloaded already.")))
}

fn check_is_gguf(path: &Path, name: &str) -> Result<()> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)).map_err(Error::storage("read", path))?;
    (start == b"GGUF")
        .then_some(())
        .ok_or_else(|| Error::new(ErrorCode::InvalidOptions, format!("{name} is not a GGUF file.")))
}
