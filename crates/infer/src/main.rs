//! Serves one GGUF model on loopback, one request at a time.
//!
//! Standard output is for its parent, a JSON object a line: `{"loading":0.5}`, and then `{"port":N}` or `{"failed":"…"}`.

mod engine;
mod grammar;
mod server;
mod template;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use engine::Engine;
use llama_cpp_2::list_llama_ggml_backend_devices;
use llama_cpp_2::llama_backend::{LlamaBackend, load_backends_from_path};
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use serde_json::{Value, json};

/// Runs a model for Errand, which starts and stops it. Requests need the token in ERRAND_INFER_TOKEN.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// A GGUF file
    model: PathBuf,
    /// The window, in tokens
    #[arg(long, default_value = "4096")]
    context: NonZeroU32,
    /// [default: the processor's cores]
    #[arg(long)]
    threads: Option<NonZeroU32>,
}

fn main() -> ExitCode {
    let Err(error) = run(Args::parse()) else { return ExitCode::SUCCESS };
    report(json!({ "failed": error.to_string() }));
    eprintln!("{error:#}");
    ExitCode::FAILURE
}

fn run(Args { model, context, threads }: Args) -> Result<()> {
    let token = std::env::var("ERRAND_INFER_TOKEN").ok().filter(|token| !token.is_empty());
    let token = token.context("ERRAND_INFER_TOKEN is not set.")?;
    ensure!(model.is_file(), "There is no file {}.", model.display());

    load_backends_from_path(std::env::current_exe()?.parent().context("The program has no folder.")?);
    ensure!(
        list_llama_ggml_backend_devices().iter().any(|device| device.backend == "CPU"),
        "A local model cannot run on this processor: none of the ggml-cpu libraries beside errand-infer suits it."
    );
    let backend = LlamaBackend::init()?;
    let mut tenths = 0;
    let params = LlamaModelParams::default().with_progress_callback(move |done| {
        let now = (done * 10.0) as u8;
        if std::mem::replace(&mut tenths, now) != now {
            report(json!({ "loading": f64::from(now) / 10.0 }));
        }
        true
    });
    let model = LlamaModel::load_from_file(&backend, &model, &params)
        .context("The model could not be loaded. Its file may be damaged, of a newer kind, or too large for memory.")?;
    // It lives as long as the process, and the grammar's tokenizer must be able to say so.
    let model: &'static LlamaModel = Box::leak(Box::new(model));
    let mut engine = Engine::new(&backend, model, context, threads.map_or_else(cores, |it| it.get() as usize))?;

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let (port, (jobs, waiting)) = (listener.local_addr()?.port(), mpsc::channel());
    let server = std::thread::spawn(move || server::serve(listener, token, jobs));
    report(json!({ "port": port }));
    waiting.into_iter().for_each(|job| engine.answer(job));
    server.join().ok().context("The server panicked.")?
}

/// A core's second thread adds little, unless there are few, as in a virtual machine.
fn cores() -> usize {
    num_cpus::get_physical().max(4).min(num_cpus::get())
}

fn report(line: Value) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
