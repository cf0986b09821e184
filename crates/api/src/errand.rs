use std::sync::Arc;

use errand_market::{Catalog, CatalogInfo};
use errand_model::{Model, ModelSettings};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Config, Event, Request, Runtime, Task, Tool, Toolkit};
use errand_shop::{Shop, market_error};
use errand_vault::KeyRef;

use crate::settings::save_model;
use crate::{EventFeed, Settings, Submitted, create_data_dir};

pub struct Errand {
    pub(crate) runtime: Runtime,
    catalog: Arc<Catalog>,
    /// As opened. The runtime has the current model.
    settings: Settings,
}

impl Errand {
    /// Tasks run on the Tokio runtime that this is called on.
    pub async fn open(settings: Settings, tools: Vec<Tool>) -> Result<Self> {
        let model = settings.model.clone().map(Model::new).transpose()?;
        create_data_dir(&settings.data_dir)?;
        let catalog = Arc::new(Catalog::new(&settings.data_dir));
        let config = Config {
            journal: settings.data_dir.join("journal.db"),
            system: settings.system.clone(),
            toolkit: settings.shopping.then(|| Box::new(Shop::new(catalog.clone())) as Box<dyn Toolkit>),
            limits: settings.limits,
            model,
            tools,
        };
        Ok(Self { runtime: Runtime::open(config).await?, catalog, settings })
    }

    pub fn submit(&self, request: Request) -> Result<(Arc<Task>, Submitted)> {
        let (task, admission) = self.runtime.submit(request)?;
        let submitted = Submitted { thread_id: task.thread_id().into(), admission };
        Ok((task, submitted))
    }

    /// Calls `observer` with every task's events from now on, until it returns false. It must not block.
    pub fn observe(&self, observer: impl FnMut(&Event) -> bool + Send + 'static) {
        self.runtime.observe(observer);
    }

    pub fn feed(&self) -> EventFeed {
        EventFeed::new(&self.runtime)
    }

    pub fn settings(&self) -> Settings {
        Settings { model: self.runtime.model().map(|model| model.settings().clone()), ..self.settings.clone() }
    }

    /// Cancels every task, and returns once each has recorded its end.
    pub async fn close(&self) {
        self.runtime.close().await;
    }

    pub(crate) async fn catalogs(&self) -> Result<Vec<CatalogInfo>> {
        let catalog = self.catalog.clone();
        off_thread(move || catalog.list().map_err(market_error)).await
    }

    /// Takes effect from the next task, and is saved for the next start.
    pub(crate) async fn set_model(&self, mut settings: Option<ModelSettings>, keep_key: bool) -> Result<()> {
        if let Some(settings) = settings.as_mut().filter(|_| keep_key) {
            settings.api_key = self.key_for(settings)?;
        }
        let model = settings.clone().map(Model::new).transpose()?;
        let data_dir = self.settings.data_dir.clone();
        off_thread(move || save_model(&data_dir, settings)).await?;
        self.runtime.set_model(model)
    }

    /// The key in use, which stays with the service that it was given for.
    fn key_for(&self, next: &ModelSettings) -> Result<Option<KeyRef>> {
        match self.settings().model {
            Some(current) if current.endpoint()?.origin() == next.endpoint()?.origin() => Ok(current.api_key),
            _ => Err(Error::new(ErrorCode::InvalidOptions, "The address has changed. Enter the key for the new one.")),
        }
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Error::new(ErrorCode::Internal, "A background job failed.").caused_by(&error))?
}
