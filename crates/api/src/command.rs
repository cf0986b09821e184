//! What a screen can ask of Errand. Tauri and HTTP carry the same JSON.

use errand_local::NearbyServer;
use errand_market::{CatalogInfo, Checked, SourceInfo, Watch};
use errand_model::{ModelSettings, ProviderInfo, providers};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Admission, Budget, DaySpent, Detail, Request, Task, ThreadKey, ThreadSummary, ThreadView, Whose};
use errand_shop::{Preference, StatedPreference};
use errand_vault::{KeyRef, SecretString, SecretUrl};
use futures_util::future::{BoxFuture, OptionFuture};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::{
    Download, Errand, Export, Import, Imported, KeyStatus, LocalModels, McpStatus, NewMcpServer, Settings,
    SourceChange, Vitals,
};

const LISTED_THREADS: usize = 200;
const LISTED_DAYS: usize = 30;

/// Who is at a screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The app's one user.
    Owner,
    /// A host's developer, who may read and cancel the threads of all its users, and do nothing else.
    Inspector,
}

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
        #[ts(optional)]
        user: Option<String>,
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
        #[ts(optional)]
        user: Option<String>,
    },
    /// What the event with this `seq` leaves out.
    Detail {
        thread_id: String,
        #[ts(optional)]
        user: Option<String>,
        seq: u64,
    },
    Report {
        thread_id: String,
        #[ts(optional)]
        user: Option<String>,
    },
    Status,
    Catalogs,
    /// One piece of a file to import. A piece at `offset` 0 starts a new file.
    Upload {
        name: String,
        offset: u64,
        base64: String,
    },
    Import {
        file: Import,
    },
    RemoveCatalog {
        name: String,
    },
    Keys,
    SetKey {
        name: String,
        #[ts(type = "string")]
        key: SecretString,
    },
    UnsetKey {
        name: String,
    },
    McpServers,
    AddMcpServer {
        name: String,
        server: NewMcpServer,
    },
    RestartMcpServer {
        name: String,
    },
    RemoveMcpServer {
        name: String,
    },
    /// To OpenRouter.
    BeginSignIn {
        #[ts(optional)]
        base_url: Option<SecretUrl>,
    },
    FinishSignIn,
    CancelSignIn,
    /// Sends a model one short request, and saves nothing.
    CheckModel {
        model: Box<ModelSettings>,
        keep_key: bool,
    },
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
    pub detail: Detail,
    /// The incident report, as Markdown.
    pub report: String,
    pub rename_thread: (),
    pub delete_thread: (),
    /// The file's path.
    pub export: String,
    /// A `data:` address.
    pub picture: String,
    /// With none, and no source on, searches use the sample shop.
    pub catalogs: Vec<CatalogInfo>,
    /// The path to import.
    pub upload: String,
    pub import: Imported,
    pub remove_catalog: (),
    pub keys: Vec<KeyStatus>,
    pub set_key: (),
    /// Whether it was there.
    pub unset_key: bool,
    /// Without those that are still starting.
    pub mcp_servers: Vec<McpStatus>,
    pub add_mcp_server: (),
    pub restart_mcp_server: (),
    pub remove_mcp_server: (),
    /// The page to open.
    pub begin_sign_in: String,
    /// Comes once the user has signed in.
    pub finish_sign_in: KeyRef,
    pub cancel_sign_in: (),
    pub check_model: (),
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
    pub status: Vitals,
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

fn refusal() -> Error {
    Error::new(ErrorCode::InvalidInput, "That cannot be done from this screen.")
}

/// Both are boxed, so that each is compiled once, and only into a host that calls it.
impl Errand {
    /// For the [`Role::Owner`].
    pub fn execute(&self, command: Command) -> BoxFuture<'_, Result<Value>> {
        Box::pin(self.act(command))
    }

    /// For a [`Role::Inspector`].
    pub fn inspect(&self, command: Command) -> BoxFuture<'_, Result<Value>> {
        Box::pin(self.read_or_cancel(command, Role::Inspector))
    }

    async fn read_or_cancel(&self, command: Command, role: Role) -> Result<Value> {
        let key = |thread_id: &str, user: Option<String>| match (role, &user) {
            (Role::Owner, Some(_)) => Err(refusal()),
            _ => Ok(ThreadKey::new(thread_id, user.as_deref())),
        };
        Ok(match command {
            Command::Threads { words } => {
                let whose = if role == Role::Owner { Whose::User(None) } else { Whose::Everyones };
                json!(self.runtime.threads(whose, &words.unwrap_or_default(), LISTED_THREADS).await?)
            }
            Command::Thread { thread_id, user } => json!(self.runtime.thread(&key(&thread_id, user)?).await?),
            Command::Detail { thread_id, user, seq } => json!(self.runtime.detail(&key(&thread_id, user)?, seq).await?),
            Command::Report { thread_id, user } => {
                json!(self.incident_report(&thread_id, key(&thread_id, user)?.user.as_deref()).await?)
            }
            Command::Cancel { thread_id, user } => {
                json!(self.runtime.running_task(&key(&thread_id, user)?).inspect(|task| task.cancel()).is_some())
            }
            Command::Status => json!(self.vitals().await?),
            Command::Settings => self.settings(),
            _ => return Err(refusal()),
        })
    }

    async fn act(&self, command: Command) -> Result<Value> {
        let key = |thread_id: String| ThreadKey::new(&thread_id, None);
        Ok(match command {
            Command::Threads { .. }
            | Command::Thread { .. }
            | Command::Detail { .. }
            | Command::Report { .. }
            | Command::Cancel { .. }
            | Command::Status
            | Command::Settings => self.read_or_cancel(command, Role::Owner).await?,
            Command::Submit { query, thread_id } => {
                OptionFuture::from(self.runtime.model().map(|_| self.mcp_starting.wait())).await;
                json!(self.submit(Request { query, thread_id, is_from_owner: true, ..Request::default() }).await?.1)
            }
            Command::Respond { thread_id, id, answer } => {
                json!(self.runtime.running_task(&key(thread_id)).ok_or_else(Task::not_asking)?.respond(&id, &answer)?)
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
            Command::Upload { name, offset, base64 } => {
                json!(self.receive(name, offset, base64).await?.display().to_string())
            }
            Command::Import { file } => json!(self.import(file).await?),
            Command::RemoveCatalog { name } => json!(self.remove_catalog(name).await?),
            Command::Keys => json!(self.keys().await),
            Command::SetKey { name, key } => json!(self.set_key(&name, key).await?),
            Command::UnsetKey { name } => json!(self.unset_key(&name).await?),
            Command::McpServers => json!(self.mcp_servers()),
            Command::AddMcpServer { name, server } => json!(self.add_mcp_server(&name, server).await?),
            Command::RestartMcpServer { name } => json!(self.restart_mcp_server(&name).await?),
            Command::RemoveMcpServer { name } => json!(self.remove_mcp_server(&name).await?),
            Command::BeginSignIn { base_url } => json!(self.begin_sign_in(base_url).await?),
            Command::FinishSignIn => json!(self.finish_sign_in().await?),
            Command::CancelSignIn => json!(self.cancel_sign_in()),
            Command::CheckModel { model, keep_key } => json!(self.check_model(*model, keep_key).await?),
            Command::Catalogs => json!(self.catalogs().await?),
            Command::Sources => json!(self.market().settings().list_sources()?),
            Command::Watches => json!(self.market().watches().await?),
            Command::AddWatch { subject, target } => json!(self.market().add_watch(&subject, target.as_deref()).await?),
            Command::CheckWatches => json!(self.check_watches().await?),
            Command::RemoveWatch { id } => json!(self.market().remove_watch(id).await?),
            Command::Preferences => json!(self.preferences(None)?.list().await?),
            Command::SetPreference { preference } => json!(self.preferences(None)?.set(preference).await?),
            Command::ForgetPreference { id } => json!(self.preferences(None)?.forget(id).await?),
            Command::Providers => json!(providers()),
            Command::LocalModels => json!(self.local_models()?),
            Command::NearbyServers => json!(self.nearby_servers().await),
            Command::PlanDownload { source } => json!(self.plan_download(source.as_deref(), None).await?),
            Command::InstallModel { source } => json!(self.install_and_use(source.as_deref()).await?),
            Command::StopDownload => json!(self.stop_download()),
            Command::RemoveModel { name } => json!(self.remove_model(&name).await?),
            Command::SetModel { model, keep_key, save_key } => {
                self.set_model(model.map(|model| *model), keep_key, save_key == Some(true)).await?;
                self.settings()
            }
        })
    }
}
