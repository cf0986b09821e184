//! Installing, listing and removing the models that run on this computer.

use errand_local::{Installed, Library, NearbyServer, Remote, locate, nearby_servers};
use errand_model::ModelSettings;
use errand_net::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;
use serde_with::skip_serializing_none;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::Errand;

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct LocalModels {
    pub installed: Vec<Installed>,
    /// The one that is under way.
    pub download: Option<Download>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Download {
    pub name: String,
    pub host: String,
    pub bytes: u64,
    pub done_bytes: u64,
}

/// One download at a time, and the way to stop it.
pub(crate) type Downloading = Mutex<Option<(Download, CancellationToken)>>;

/// Takes the download off the list, however it ends.
struct Listed<'a>(&'a Downloading);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.0.lock().take();
    }
}

impl Errand {
    pub(crate) fn library(&self) -> Library {
        Library::of(&self.settings.data_dir)
    }

    pub fn local_models(&self) -> Result<LocalModels> {
        let download = self.downloading.lock().as_ref().map(|(download, _)| download.clone());
        Ok(LocalModels { installed: self.library().list()?, download })
    }

    pub async fn nearby_servers(&self) -> Vec<NearbyServer> {
        nearby_servers(&self.http).await
    }

    /// An installed model or a file, or else a model that a nearby server has.
    pub async fn model_called(&self, name: String) -> ModelSettings {
        let servers = if self.library().path_of(&name).is_ok() { Vec::new() } else { self.nearby_servers().await };
        let served = servers.into_iter().flat_map(|server| server.models).find(|model| model.name == name);
        served.unwrap_or_else(|| ModelSettings::local(name))
    }

    /// What installing would download, for the user to agree to. With no `source`, it is the default model.
    pub async fn plan_download(&self, source: Option<&str>, sha256: Option<&str>) -> Result<Download> {
        self.download_of(&locate(source, sha256, &self.http).await?)
    }

    /// Returns the settings that use it.
    pub async fn install_model(&self, source: Option<&str>, sha256: Option<&str>) -> Result<ModelSettings> {
        let (remote, stop) = (locate(source, sha256, &self.http).await?, self.scope.ended.child_token());
        let download = self.download_of(&remote)?;
        match &mut *self.downloading.lock() {
            Some((other, _)) => {
                return Err(Error::new(
                    ErrorCode::InvalidInput,
                    format!("{} is being downloaded already.", other.name),
                ));
            }
            none => *none = Some((download, stop.clone())),
        }
        let (listed, library) = (Listed(&self.downloading), self.library());
        let on_progress = |done| listed.0.lock().iter_mut().for_each(|(download, _)| download.done_bytes = done);
        let stopped = || Error::new(ErrorCode::Cancelled, "The download was stopped. Install it again to go on.");
        stop.run_until_cancelled(library.install(&remote, &self.http, on_progress)).await.ok_or_else(stopped)??;
        Ok(ModelSettings::local(remote.name))
    }

    /// A download takes minutes, and a model that the user has chosen meanwhile stays.
    pub(crate) async fn install_and_use(&self, source: Option<&str>) -> Result<()> {
        let before = json!(self.model_settings());
        let model = self.install_model(source, None).await?;
        if json!(self.model_settings()) == before { self.use_model(Some(model)).await } else { Ok(()) }
    }

    /// The model that is in use already keeps its other settings.
    pub async fn use_model(&self, model: Option<ModelSettings>) -> Result<()> {
        let identity = |model: &ModelSettings| (model.endpoint().ok(), self.kept_name_of(model));
        if model.is_some() && self.model_settings().as_ref().map(identity) == model.as_ref().map(identity) {
            return Ok(());
        }
        self.set_model(model, false, false).await
    }

    pub(crate) fn stop_download(&self) {
        self.downloading.lock().iter().for_each(|(_, stop)| stop.cancel());
    }

    /// If it was in use, Errand goes back to search-only mode. Says whether it was.
    pub async fn remove_model(&self, name: &str) -> Result<bool> {
        let in_use = self.model_settings().filter(ModelSettings::is_local).map(|model| self.kept_name_of(&model));
        let was_in_use = in_use == Some(self.library().remove(name)?);
        if was_in_use {
            self.use_model(None).await?;
        }
        Ok(was_in_use)
    }

    /// One file may be named in several ways. A name that leads to no sound file stays as it is.
    fn kept_name_of(&self, model: &ModelSettings) -> String {
        self.library().name_to_keep(&model.name).unwrap_or_else(|_| model.name.clone())
    }

    fn download_of(&self, remote: &Remote) -> Result<Download> {
        let done_bytes = remote.bytes - self.library().bytes_needed(remote)?;
        let host = remote.url.host_str().unwrap_or_default().into();
        Ok(Download { name: remote.name.clone(), host, bytes: remote.bytes, done_bytes })
    }
}
