//! Faults that JavaScript cannot cause, each through a whole run: panics, and a journal that refuses a record.
#![cfg(test)]

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use errand_net::{ErrorCode, Result};
use errand_runtime::*;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Rules that call `act` once. The question says where to panic.
#[derive(Clone, Default)]
struct Kit {
    query: String,
    runs: Arc<AtomicU32>,
}

impl Toolkit for Kit {
    fn prompt(&self) -> &str {
        ""
    }

    fn tools(&self) -> Vec<ToolDefinition> {
        vec![ToolDefinition { unattended: Some(true), ..ToolDefinition::new("act", "", json!({}), Effect::Write) }]
    }

    fn primer(&self) -> Primer {
        Primer::default()
    }

    fn begin(&self, context: TurnContext) -> BoxFuture<'static, Result<Arc<dyn Turn>>> {
        Box::pin(std::future::ready(Ok(Arc::new(Self { query: context.query, ..self.clone() }) as Arc<dyn Turn>)))
    }
}

impl Turn for Kit {
    fn call(self: Arc<Self>, _: &str, _: Value) -> BoxFuture<'static, Result<Output>> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        assert_ne!(self.query, "in the tool");
        Box::pin(async { Ok(String::new().into()) })
    }

    fn guide(&self) -> Guidance {
        Guidance::ByRules
    }

    fn plan(&self) -> Plan {
        Plan::Call { name: "act", args: json!({}) }
    }

    fn finished(&self) -> Option<Answer> {
        assert_ne!(self.query, "in the toolkit");
        Some("done".to_owned().into())
    }

    fn conclude(&self, _: &str, _: bool) -> Ending {
        Ending::AsSaid
    }

    fn fallback(&self, _: FallbackReason) -> Answer {
        String::new().into()
    }
}

async fn open() -> (Runtime, Kit, TempDir) {
    let (kit, folder) = (Kit::default(), tempfile::tempdir().unwrap());
    let toolkit = Some(Box::new(kit.clone()) as Box<dyn Toolkit>);
    let config = Config { data_dir: folder.path().into(), toolkit, ..Config::default() };
    (Runtime::open(config).await.unwrap(), kit, folder)
}

async fn ask(runtime: &Runtime, query: &str) -> Result<String, ErrorCode> {
    let request = Request { query: query.into(), thread_id: Some("t".into()), ..Request::default() };
    let (task, _) = runtime.submit(request).await.unwrap();
    task.observe(|_| panic!("a listener's bug"));
    task.result().await.map(|result| result.text).map_err(|error| error.code)
}

#[tokio::test]
async fn a_panic_becomes_an_error_at_its_boundary_and_the_thread_goes_on() {
    let (runtime, _, _folder) = open().await;
    runtime.observe(|_| panic!("a listener's bug"));
    assert_eq!(ask(&runtime, "in the tool").await, Err(ErrorCode::ToolFailed));
    assert_eq!(ask(&runtime, "in the toolkit").await, Err(ErrorCode::Internal));
    assert_eq!(ask(&runtime, "nowhere").await, Ok("done".into()));
}

#[tokio::test]
async fn an_ending_that_could_not_be_stored_is_stored_later() {
    let (runtime, _, folder) = open().await;
    let journal = rusqlite::Connection::open(folder.path().join("journal.db")).unwrap();
    let refuse =
        "CREATE TRIGGER full BEFORE INSERT ON records WHEN new.position > 0 BEGIN SELECT RAISE(ABORT, ''); END";
    journal.execute_batch(refuse).unwrap();
    assert_eq!(ask(&runtime, "q").await, Err(ErrorCode::Storage));
    journal.execute_batch("DROP TRIGGER full").unwrap();

    let thread = ThreadKey { user: None, id: "t".into() };
    let ended = async {
        while !matches!(runtime.thread(&thread).await.unwrap().events.pop().unwrap().kind, EventKind::Done { .. }) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), ended).await.unwrap();
}

#[tokio::test]
async fn a_call_that_cannot_be_journalled_does_not_run() {
    let (runtime, kit, folder) = open().await;
    let journal = rusqlite::Connection::open(folder.path().join("journal.db")).unwrap();
    let refuse_calls = r#"CREATE TRIGGER full BEFORE INSERT ON records WHEN new.body LIKE '{"called"%'
        BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"#;
    journal.execute_batch(refuse_calls).unwrap();
    assert_eq!((ask(&runtime, "q").await, kit.runs.load(Ordering::Relaxed)), (Err(ErrorCode::Storage), 0));

    journal.execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!((ask(&runtime, "q").await, kit.runs.load(Ordering::Relaxed)), (Ok("done".into()), 1));
}
