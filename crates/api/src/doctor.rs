//! Checks a set-up, part by part.

use std::path::Path;
use std::time::Duration;

use errand_model::{Asking, CostSource, Draft, Message, Model};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::Scope;
use tempfile::NamedTempFile;

use crate::{Catalog, ConfigFile, Errand, Logs, Settings, create_data_dir, logs};

const MODEL_WAIT: Duration = Duration::from_secs(30);
/// The check is outside the budget, so it asks for as little as every provider allows.
const REPLY_TOKENS: u64 = 32;

pub struct Check {
    pub part: &'static str,
    /// What was found, or what is wrong.
    pub outcome: Result<String>,
}

/// One part's fault does not keep the others from being checked. A model is sent one short request.
pub async fn check_setup(data_dir: &Path, mut report: impl FnMut(Check)) {
    let mut check = |part, outcome| report(Check { part, outcome });
    let writable = create_data_dir(data_dir)
        .and_then(|()| NamedTempFile::new_in(data_dir).map_err(Error::storage("write to", data_dir)));
    check("data folder", writable.map(|_| data_dir.display().to_string()));
    check("logs", Logs::open(data_dir).map(|_| logs::folder(data_dir).display().to_string()));
    check("journal", journal(data_dir).await);
    check("catalogues", catalogues(data_dir));
    match ConfigFile::read(data_dir).and_then(|file| file.settings()) {
        Ok(settings) => check("model", model(settings).await),
        Err(error) => check("settings", Err(error)),
    }
}

async fn journal(data_dir: &Path) -> Result<String> {
    let errand = Errand::open_folder(data_dir.into()).await?;
    let checked = errand.runtime.check_journal().await;
    errand.close().await;
    checked.map(|()| "sound".into())
}

fn catalogues(data_dir: &Path) -> Result<String> {
    let names: Vec<_> = Catalog::new(data_dir).list()?.into_iter().map(|info| info.name).collect();
    Ok(if names.is_empty() {
        "none, so with no source on, questions go to the sample shop".into()
    } else {
        names.join(", ")
    })
}

async fn model(settings: Settings) -> Result<String> {
    let Some(model) = settings.model.clone() else { return Ok("none, so rules read the questions".into()) };
    let scope = Scope::default();
    let model = settings.open_model(model, &settings.http()?, &scope)?;
    let outcome = try_model(&model).await;
    scope.end().await;
    let price = match model.tariff().await.source() {
        CostSource::Default => "; its price is not known, so a cautious one is used until you set model.price",
        _ => "",
    };
    outcome.map(|()| format!("{} answers{price}", model.settings().name))
}

pub(crate) async fn try_model(model: &Model) -> Result<()> {
    let mut prompt = model.prompt("", &[]);
    prompt.push(Message::User("Reply with the word OK."));
    let asking = Asking { output_tokens: Some(REPLY_TOKENS), idle: MODEL_WAIT, ..Asking::default() };
    match model.complete(&mut prompt, asking, &mut Draft::default(), |_| {}).await {
        Err(error) if error.code != ErrorCode::ReplyCut => Err(error),
        _ => Ok(()),
    }
}
