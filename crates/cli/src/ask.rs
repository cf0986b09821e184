use std::io::{IsTerminal, stderr, stdin};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use errand_api::{
    Api, ConfigFile, Errand, Event, EventKind, Host, KeyRef, ModelSettings, Place, Request, Result, Task, TaskBudget,
    TaskResult, Usd, picks_of,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{offer, terminal};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("server").multiple(true).requires("model")))]
pub struct Args {
    /// The question, in English or Chinese
    #[arg(required = true)]
    query: Vec<String>,
    /// Continue this thread, or start one under this id
    #[arg(long, value_name = "ID")]
    thread: Option<String>,
    /// Where it is to be sent: a country such as GB, or a state such as US-NY
    #[arg(long, value_name = "CC")]
    ship_to: Option<Place>,
    /// Let Errand start a cart at the finalists' shops, with your country and postal code, to learn their shipping
    #[arg(long)]
    ask_carts: bool,
    /// Print the result as JSON, and nothing else on standard output
    #[arg(long)]
    json: bool,
    /// The most that this question may cost, in US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget: Option<Usd>,
    /// Use this model, and not the one set in the app
    #[arg(long, value_name = "NAME", requires = "server")]
    model: Option<String>,
    /// That model's provider, such as local, ollama, openai or anthropic
    #[arg(long, value_name = "NAME", group = "server")]
    provider: Option<String>,
    /// That model's address
    #[arg(long, value_name = "URL", group = "server")]
    base_url: Option<String>,
    /// That model's wire format: chat, responses or messages
    #[arg(long, requires = "model")]
    api: Option<Api>,
    /// The environment variable that holds that model's key
    #[arg(long, value_name = "NAME", requires = "model")]
    key_env: Option<String>,
}

fn dollars(text: &str) -> Result<Usd, &'static str> {
    text.parse::<f64>().map_err(|_| "it must be a number, such as 0.05")?.try_into()
}

pub async fn run(data_dir: PathBuf, args: Args) -> Result<()> {
    let mut settings = ConfigFile::read(&data_dir)?.settings()?;
    if let Some(name) = args.model {
        let (provider, base_url, api_key) =
            (args.provider, args.base_url.map(Into::into), args.key_env.map(|env| KeyRef::Env { env }));
        settings.model = Some(ModelSettings { provider, base_url, name, api_key, api: args.api, ..Default::default() });
    }
    let market = settings.market.get_or_insert_default();
    market.ask_carts = market.ask_carts.max(args.ask_carts.then_some(true));
    let errand = Errand::open(settings, Host { ship_to: args.ship_to, ..Host::default() }).await?;
    let budget = Some(TaskBudget { task_usd: args.budget, day_usd: None });
    let request = Request {
        query: args.query.join(" "),
        thread_id: args.thread,
        budget,
        is_from_owner: true,
        ..Request::default()
    };
    let (task, _) = errand.submit(request).await?;
    if !args.json {
        task.observe(progress());
    }
    let _attendance = (stdin().is_terminal() && stderr().is_terminal()).then(|| task.attend());
    task.observe(questions(Arc::downgrade(&task)));
    tokio::select! {
        _ = task.result() => {}
        Ok(()) = tokio::signal::ctrl_c() => {}
    }
    errand.close().await;
    let result = task.result().await?;
    match args.json {
        true => terminal::line(&json!(result).to_string()),
        false => show_picks(&result),
    }
    Ok(())
}

/// Streams the answer, and shows tool calls to a person who is watching.
fn progress() -> impl FnMut(&Event) -> bool {
    let (is_watched, mut is_mid_line, mut has_told_loading) = (stderr().is_terminal(), false, false);
    move |event| {
        if let EventKind::Text { delta } = &event.kind {
            terminal::write(delta);
            is_mid_line = !delta.ends_with('\n');
        } else if std::mem::take(&mut is_mid_line) {
            terminal::line("");
        }
        match &event.kind {
            EventKind::ToolCall { name, args, .. } if is_watched => terminal::note(&format!("· {name} {args}")),
            EventKind::ToolResult { is_error: true, preview, .. } if is_watched => {
                terminal::note(&format!("· {preview}"))
            }
            EventKind::ModelLoading { .. } if is_watched && !std::mem::replace(&mut has_told_loading, true) => {
                terminal::note("· loading the model")
            }
            EventKind::TierChanged { tier, remaining_usd } if is_watched => {
                terminal::note(&format!("· {tier} tier: {remaining_usd} of the budget is left"))
            }
            // Text before this line is void, so it is shown to a pipe's reader too.
            EventKind::Retry { code, wait_ms, .. } => {
                terminal::note(&format!("· {code}: starting again in {wait_ms} ms"))
            }
            _ => {}
        }
        true
    }
}

/// The id of the latest question that has had no answer, and that question.
type Open = Mutex<Option<(String, EventKind)>>;

/// Reads on a thread of its own, so that the task can still be cancelled or time out. That thread cannot be called back
/// from a question that has lapsed, so it takes over the next one.
fn questions(task: Weak<Task>) -> impl FnMut(&Event) -> bool {
    let open = Arc::new(Open::default());
    move |event| {
        let (EventKind::Approval { id, .. } | EventKind::Question { id, .. }) = &event.kind else { return true };
        pose(&event.kind);
        if open.lock().replace((id.clone(), event.kind.clone())).is_none() {
            let (id, open, task) = (id.clone(), open.clone(), task.clone());
            std::thread::spawn(move || {
                let (id, answer) = read_answer(&open, id)?;
                task.upgrade().map(|task| task.respond(&id, &answer))
            });
        }
        true
    }
}

fn read_answer(open: &Open, mut begun_at: String) -> Option<(String, Value)> {
    loop {
        let line = terminal::read_line();
        let mut open = open.lock();
        let (id, asked) = open.as_ref()?;
        let answer = answer_to(asked, line);
        if *id == begun_at || answer != true {
            return open.take().map(|(id, _)| (id, answer));
        }
        begun_at.clone_from(id);
        terminal::note("That yes may have been for the earlier question, which has lapsed.");
        pose(asked);
    }
}

fn pose(asked: &EventKind) {
    match asked {
        EventKind::Approval { name, args, .. } => terminal::note(&format!("Allow {name} {args}? [y/N]")),
        EventKind::Question { text, options, .. } => {
            terminal::note(text);
            (1..).zip(options).for_each(|(number, option)| terminal::note(&format!("  {number}. {option}")));
            terminal::note("Type a number or your own answer. [1]");
        }
        _ => {}
    }
}

fn answer_to(asked: &EventKind, line: String) -> Value {
    let EventKind::Question { options, .. } = asked else { return terminal::is_yes(&line).into() };
    let number = if line.is_empty() { Some(1) } else { line.parse::<usize>().ok() };
    number.and_then(|number| options.get(number.checked_sub(1)?)).cloned().unwrap_or(line).into()
}

fn show_picks(result: &TaskResult) {
    for (index, ((offer, cost), pick)) in picks_of(result).zip(&result.picks).enumerate() {
        let warning = (pick["addressedAssistant"] == true).then_some("This listing tried to instruct the assistant.");
        terminal::line(&format!("\n{}. {}", index + 1, offer.title));
        offer::show_details(&offer, &cost, &[warning, pick["reason"].as_str()]);
    }
    terminal::note(&format!("\nThread: {}", result.thread_id));
    if !result.cost_usd.is_zero() {
        let doubt = if result.cost_is_estimate { " (an estimate)" } else { "" };
        terminal::note(&format!("Cost: {}{doubt}", result.cost_usd));
    }
}
