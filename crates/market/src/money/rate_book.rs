//! Keeps the reference rates up to date, in the data folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use errand_net::{Http, Result};
use url::Url;

use super::Rates;
use crate::error::storage;
use crate::off_thread;
use crate::sources::Link;

const DEFAULT_URL: &str = "https://api.frankfurter.dev/v2/rates";
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);
const RETRY_AFTER: Duration = Duration::from_secs(3600);
const WAIT: Duration = Duration::from_secs(3);

pub(crate) struct RateBook {
    /// The service's last reply.
    file: PathBuf,
    url: Url,
    last_try: tokio::sync::Mutex<Option<Instant>>,
}

impl RateBook {
    pub fn new(data_dir: &Path, url: Option<Url>) -> Self {
        let mut url = url.unwrap_or_else(|| DEFAULT_URL.parse().expect("it is fixed"));
        url.query_pairs_mut().append_pair("base", "EUR");
        Self { file: data_dir.join("rates.json"), url, last_try: None.into() }
    }

    /// It reads the disk. With no sound file there, they are the built-in ones.
    pub fn current(&self) -> Arc<Rates> {
        let mut rates = Rates::default();
        rates.update(errand_net::read_text_file(&self.file).unwrap_or_default().as_bytes());
        rates.into()
    }

    /// Says whether there are new rates. A failure leaves the old ones, whose date each total shows.
    pub async fn refresh(&self, http: &Http) -> bool {
        let asked_at = Instant::now();
        let mut last_try = self.last_try.lock().await;
        let age = self.file.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age < FRESH_FOR) || last_try.is_some_and(|at| at.elapsed() < RETRY_AFTER) {
            // Another task may have fetched them meanwhile.
            return last_try.is_some_and(|at| at > asked_at);
        }
        let outcome = tokio::time::timeout(WAIT, self.download(http)).await;
        *last_try = Some(Instant::now());
        matches!(outcome, Ok(Ok(()))) || {
            tracing::warn!("the exchange rates could not be refreshed");
            false
        }
    }

    async fn download(&self, http: &Http) -> Result<()> {
        let link = Link::new("the rates service", self.url.clone(), http.clone().reading_at_most(1 << 20));
        let reply = link.get(&self.url, "application/json").await?;
        link.check(&reply)?;
        if !Rates::default().update(reply.body()) {
            return Err(link.bad_reply("has no rates"));
        }
        let file = self.file.clone();
        let save = move |body: &[u8], file: &Path| {
            let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
            draft.write_all(body)?;
            draft.persist(file).map(drop).map_err(|failure| failure.error)
        };
        off_thread(move || save(reply.body(), &file).map_err(storage(&file))).await
    }
}
