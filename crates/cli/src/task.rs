use std::path::PathBuf;

use errand_api::{Errand, Error, ErrorCode, Result, TaskStatus};
use serde_json::json;

use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the tasks that run or wait, in any process that uses this data folder
    List {
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Cancel a thread's task, and wait until it has ended
    Cancel {
        thread: String,
        /// Whose thread it is, if a program that serves several people made it
        #[arg(long)]
        user: Option<String>,
    },
}

pub async fn run(data_dir: PathBuf, command: Command) -> Result<()> {
    let errand = Errand::open_folder(data_dir).await?;
    let outcome = match command {
        Command::List { json } => errand.tasks_anywhere().await.map(|tasks| show(&tasks, json)),
        Command::Cancel { thread, user } => cancel(&errand, &thread, user.as_deref()).await,
    };
    errand.close().await;
    outcome
}

fn show(tasks: &[TaskStatus], as_json: bool) {
    if as_json {
        return terminal::line(&json!(tasks).to_string());
    }
    if tasks.is_empty() {
        terminal::note("No task is running.");
    }
    for TaskStatus { thread_id, user, title, state, step, tier, cost_usd, current_call, .. } in tasks {
        let user = user.as_ref().map(|user| format!("user {user:?}"));
        let progress = (*step > 0).then(|| format!("step {step}  {tier}  {cost_usd}"));
        let call = current_call.as_ref().map(|name| format!("in {name}"));
        let facts =
            [Some(thread_id.clone()), user, Some(state.to_string()), progress, call, Some(json!(title).to_string())];
        terminal::line(&facts.into_iter().flatten().collect::<Vec<_>>().join("  ").replace('\n', " "));
    }
}

async fn cancel(errand: &Errand, thread: &str, user: Option<&str>) -> Result<()> {
    if !errand.cancel_anywhere(thread, user).await? {
        let message = format!("No task is running in {thread:?}. Another user's thread needs --user.");
        return Err(Error::new(ErrorCode::InvalidInput, message));
    }
    terminal::note("The task has ended.");
    Ok(())
}
