//! Trying a model's settings, and putting them to use.

use errand_model::{Model, ModelSettings};
use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, Keyring, Recipient};
use serde_json::json;

use crate::doctor::try_model;
use crate::{ConfigFile, Errand};

impl Errand {
    /// Takes effect from the next task, and is saved for the next start. A key given as a string is never in the file:
    /// it goes to the keyring if `saves_key`, and otherwise stays in memory.
    pub(crate) async fn set_model(
        &self,
        settings: Option<ModelSettings>,
        keeps_key: bool,
        saves_key: bool,
    ) -> Result<()> {
        let mut file = self.config()?;
        let mut model = None;
        match settings {
            None => file.set("model", None)?,
            Some(settings) => {
                let mut settings = self.completed(settings, keeps_key, &mut file)?;
                let endpoint = settings.endpoint()?;
                if let Some(KeyRef::Memory(value)) = settings.api_key.as_ref().filter(|_| saves_key) {
                    self.http.check_can_carry_key(&endpoint)?;
                    let keyring = endpoint.origin().ascii_serialization().replace(['[', ']'], "");
                    Keyring::system().set(&keyring, value.clone(), Some(Recipient::Service(&endpoint))).await?;
                    settings.api_key = Some(KeyRef::Keyring { keyring });
                }
                let reference = settings.api_key.as_ref().filter(|key| !matches!(key, KeyRef::Memory(_)));
                file.set("model.apiKey", reference.map(|key| json!(key)))?;
                model = Some(self.open_model(settings)?);
            }
        }
        file.reread_around("model")?;
        file.save()?;
        if model.as_ref().is_some_and(|it| self.runs_locally(it.settings())) {
            Ok(())
        } else {
            self.runtime.set_model(model)
        }
    }

    /// Sends the model one short request, and saves nothing.
    pub(crate) async fn check_model(&self, settings: ModelSettings, keeps_key: bool) -> Result<()> {
        let settings = self.completed(settings, keeps_key, &mut self.config()?)?;
        match self.runtime.model().filter(|_| self.runs_locally(&settings)) {
            Some(running) => try_model(&running).await,
            None => try_model(&self.open_model(settings)?).await,
        }
    }

    fn open_model(&self, settings: ModelSettings) -> Result<Model> {
        self.settings.open_model(settings, &self.http, &self.scope)
    }

    /// If so, a second one would have to be loaded.
    fn runs_locally(&self, settings: &ModelSettings) -> bool {
        settings.is_local() && json!(settings) == json!(self.model_settings())
    }

    /// Puts a screen's settings in `file`, less the key, which gives back the value of what the screen saw redacted.
    fn completed(&self, mut settings: ModelSettings, keeps_key: bool, file: &mut ConfigFile) -> Result<ModelSettings> {
        if settings.is_local() {
            settings.name = self.library().name_to_keep(&settings.name)?;
        }
        let api_key = if keeps_key { self.key_for(&settings)? } else { settings.api_key.take() };
        let mut stored = json!(ModelSettings { api_key: None, ..settings.clone() });
        settings.base_url.iter().for_each(|url| stored["baseUrl"] = url.expose().into());
        file.set("model", Some(stored))?;
        Ok(ModelSettings { api_key, ..file.settings()?.model.unwrap_or(settings) })
    }

    /// The key in use, which stays with the service that it was given for.
    fn key_for(&self, next: &ModelSettings) -> Result<Option<KeyRef>> {
        match self.model_settings() {
            Some(current) if current.endpoint()?.origin() == next.endpoint()?.origin() => Ok(current.api_key),
            _ => Err(Error::new(ErrorCode::InvalidOptions, "The address has changed. Enter the key for the new one.")),
        }
    }
}
