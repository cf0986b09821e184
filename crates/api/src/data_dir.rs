use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use errand_net::{Error, ErrorCode, Result};

/// The folder that the desktop app and the terminal share.
pub fn default_data_dir() -> Result<PathBuf> {
    let missing =
        || Error::new(ErrorCode::InvalidOptions, "This system has no folder for app data. Set ERRAND_DATA_DIR.");
    Ok(dirs::data_local_dir().ok_or_else(missing)?.join("errand"))
}

/// Private to the user, since it holds their conversations.
pub(crate) fn create_data_dir(path: &Path) -> Result<()> {
    if path.as_os_str().is_empty() {
        return Err(Error::new(ErrorCode::InvalidOptions, "The data folder's path is empty."));
    }
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::storage("create", path))
}
