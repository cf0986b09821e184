//! What a screen can ask of Errand. Tauri and HTTP carry the same JSON.

use errand_local::NearbyServer;
use errand_market::{CatalogInfo, Checked, SourceInfo, Watch};
use errand_model::{ModelSettings, ProviderInfo, providers};
use errand_net::Result;
use errand_runtime::{Admission, Budget, DaySpent, Request, Status, Task, ThreadKey, ThreadSummary, ThreadView};
use errand_shop::{Preference, StatedPreference};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::{Download, Errand, Export, LocalModels, Settings, SourceChange};

const LISTED_THREADS: usize = 200;
const LISTED_DAYS: usize = 30;

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Command {
    Submit {
        query: String,
        #[ts(optional)]
        thread_id: Option<String>,
    },
    Cancel {
        thread_id: String,
    },
    /// Answers an `approval` event with true or false, or a `question` with text.
    Respond {
        thread_id: String,
        id: String,
        #[ts(type = "boolean | string")]
        answer: Value,
    },
    Threads {
        /// Only those with these words in their name, a question or an answer.
        #[ts(optional)]
        words: Option<String>,
    },
    RenameThread {
        thread_id: String,
        title: String,
    },
    DeleteThread {
        thread_id: String,
    },
    /// Saves a file in the user's Downloads folder.
    Export {
        thread_id: String,
        what: Export,
    },
    Picture {
        url: String,
    },
    Thread {
        thread_id: String,
    },
    Status,
    Catalogs,
    Sources,
    ChangeSource {
        name: String,
        change: SourceChange,
    },
    AddShop {
        url: String,
    },
    CheckSource {
        name: String,
    },
    Spending,
    SetBudget {
        budget: Budget,
    },
    Watches,
    AddWatch {
        /// A link, or a product's words.
        subject: String,
        /// A price as people write it.
        #[ts(optional)]
        target: Option<String>,
    },
    CheckWatches,
    RemoveWatch {
        id: u32,
    },
    Preferences,
    SetPreference {
        preference: StatedPreference,
    },
    ForgetPreference {
        id: u32,
    },
    Providers,
    LocalModels,
    NearbyServers,
    /// Asks the model's server for its size, and checks the disk.
    PlanDownload {
        /// As for `errand model install`.
        #[ts(optional)]
        source: Option<String>,
    },
    /// Answers once the model is installed and in use. `local_models` has its progress meanwhile.
    InstallModel {
        #[ts(optional)]
        source: Option<String>,
    },
    StopDownload,
    RemoveModel {
        name: String,
    },
    Settings,
    SetModel {
        /// `null` goes back to search-only mode.
        model: Option<Box<ModelSettings>>,
        /// Use the present key, which a screen never sees. Refused if the address is another service's.
        keep_key: bool,
        /// Put a key that is given as a string in the system's keyring. Otherwise it lasts until Errand stops.
        #[ts(optional)]
        save_key: Option<bool>,
    },
}

/// What each command answers.
#[derive(TS)]
pub struct Replies {
    pub submit: Submitted,
    /// Whether a task was running.
    pub cancel: bool,
    pub respond: (),
    /// The latest 200, newest first.
    pub threads: Vec<ThreadSummary>,
    pub thread: ThreadView,
    pub rename_thread: (),
    pub delete_thread: (),
    /// The file's path.
    pub export: String,
    /// A `data:` address.
    pub picture: String,
    /// With none, and no source on, searches use the sample shop.
    pub catalogs: Vec<CatalogInfo>,
    pub sources: Vec<SourceInfo>,
    pub change_source: (),
    /// Its name.
    pub add_shop: String,
    /// How many offers a trial search found.
    pub check_source: usize,
    /// The latest 30 days with any, newest first.
    pub spending: Vec<DaySpent>,
    pub set_budget: (),
    pub watches: Vec<Watch>,
    pub add_watch: Watch,
    pub check_watches: Vec<Checked>,
    pub remove_watch: (),
    pub preferences: Vec<Preference>,
    pub set_preference: Preference,
    pub forget_preference: (),
    pub status: Status,
    pub providers: Vec<ProviderInfo>,
    pub local_models: LocalModels,
    pub nearby_servers: Vec<NearbyServer>,
    pub plan_download: Download,
    pub install_model: (),
    pub stop_download: (),
    /// Whether it was in use.
    pub remove_model: bool,
    pub settings: Settings,
    pub set_model: Settings,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Submitted {
    pub thread_id: String,
    pub admission: Admission,
}

impl Errand {
    pub async fn execute(&self, command: Command) -> Result<Value> {
        let key = |thread_id: String| ThreadKey::new(&thread_id, None);
        Ok(match command {
            Command::Submit { query, thread_id } => {
                json!(self.submit(Request { query, thread_id, is_from_owner: true, ..Request::default() }).await?.1)
            }
            Command::Cancel { thread_id } => {
                json!(self.runtime.running_task(&key(thread_id)).inspect(|task| task.cancel()).is_some())
            }
            Command::Respond { thread_id, id, answer } => {
                json!(self.runtime.running_task(&key(thread_id)).ok_or_else(Task::not_asking)?.respond(&id, &answer)?)
            }
            Command::Threads { words } => {
                json!(self.runtime.threads(None, &words.unwrap_or_default(), LISTED_THREADS).await?)
            }
            Command::RenameThread { thread_id, title } => {
                json!(self.runtime.rename_thread(&key(thread_id), title).await?)
            }
            Command::DeleteThread { thread_id } => {
                self.delete_thread(&thread_id, None).await?;
                json!(self.runtime.scrub_journal().await?)
            }
            Command::Export { thread_id, what } => json!(self.export(&thread_id, what).await?.display().to_string()),
            Command::Picture { url } => json!(self.picture(&url).await?),
            Command::ChangeSource { name, change } => json!(self.change_source(&name, change).await?),
            Command::AddShop { url } => json!(self.add_shop(&url).await?),
            Command::CheckSource { name } => json!(self.market().check_source(&name).await?),
            Command::Spending => json!(self.runtime.spending(None, LISTED_DAYS).await?),
            Command::SetBudget { budget } => {
                let mut file = self.config()?;
                json!(file.set("budget", Some(json!(budget))).and_then(|()| self.apply(&file))?)
            }
            Command::Thread { thread_id } => json!(self.runtime.thread(&key(thread_id)).await?),
            Command::Catalogs => json!(self.catalogs().await?),
            Command::Sources => json!(self.market().settings().list_sources()?),
            Command::Watches => json!(self.market().watches().await?),
            Command::AddWatch { subject, target } => json!(self.market().add_watch(&subject, target.as_deref()).await?),
            Command::CheckWatches => json!(self.check_watches().await?),
            Command::RemoveWatch { id } => json!(self.market().remove_watch(id).await?),
            Command::Preferences => json!(self.preferences(None)?.list().await?),
            Command::SetPreference { preference } => json!(self.preferences(None)?.set(preference).await?),
            Command::ForgetPreference { id } => json!(self.preferences(None)?.forget(id).await?),
            Command::Status => json!(self.status().await?),
            Command::Providers => json!(providers()),
            Command::LocalModels => json!(self.local_models()?),
            Command::NearbyServers => json!(self.nearby_servers().await),
            Command::PlanDownload { source } => json!(self.plan_download(source.as_deref(), None).await?),
            Command::InstallModel { source } => json!(self.install_and_use(source.as_deref()).await?),
            Command::StopDownload => json!(self.stop_download()),
            Command::RemoveModel { name } => json!(self.remove_model(&name).await?),
            Command::Settings => self.settings(),
            Command::SetModel { model, keep_key, save_key } => {
                self.set_model(model.map(|model| *model), keep_key, save_key == Some(true)).await?;
                self.settings()
            }
        })
    }
}
