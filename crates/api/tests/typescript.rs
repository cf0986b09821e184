//! Generates the TypeScript that the addon and the UI share, and fails when the committed copy is stale.

use std::collections::BTreeMap;

use errand_api::{
    Chunk, Command, Event, Exit, Launch, Offer, Pick, Replies, Request, Status, ToolCall, ToolDefinition,
};
use ts_rs::{Config, TS, TypeVisitor};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../node/js/protocol.ts");

struct Declarations(BTreeMap<String, String>, Config);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Built-in types have no file of their own.
        if T::output_path().is_none() || self.0.contains_key(&T::ident(&self.1)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.1));
        self.0.insert(T::ident(&self.1), declaration.lines().map(|line| format!("{}\n", line.trim_end())).collect());
        T::visit_dependencies(self);
    }
}

/// ts-rs leaves out the comments on a flattened enum's variants, so they are put on each event's `type`.
fn with_event_comments(mut event: String) -> String {
    let (source, mut comment) = (include_str!("../../runtime/src/event.rs"), None);
    for line in source.lines().skip_while(|line| !line.contains("enum EventKind")).take_while(|line| *line != "}") {
        let variant = line.strip_prefix("    ").and_then(|it| it.strip_suffix(" {")).filter(|it| !it.starts_with(' '));
        if let Some((variant, comment)) = variant.zip(comment) {
            let tag = format!(r#""type": "{}""#, heck::AsSnakeCase(variant));
            event = event.replace(&tag, &format!("\n/** {comment} */\n{tag}")).replace(" \n", "\n");
        }
        comment = line.strip_prefix("    /// ");
    }
    event
}

#[test]
fn the_generated_types_are_current() {
    let mut all = Declarations(BTreeMap::new(), Config::new().with_large_int("number"));
    all.visit::<Command>();
    all.visit::<Replies>();
    all.visit::<Event>();
    all.visit::<Status>();
    all.visit::<Request>();
    all.visit::<ToolDefinition>();
    all.visit::<ToolCall>();
    all.visit::<Pick>();
    all.visit::<Launch>();
    all.visit::<Exit>();
    all.visit::<Chunk>();
    all.visit::<Offer>();
    all.0.entry("Event".into()).and_modify(|event| *event = with_event_comments(event.clone()));
    let header = "// Generated from the Rust types by `npm run types`. Do not edit.\n".to_owned();
    let generated = [header].into_iter().chain(all.0.into_values()).collect::<Vec<_>>().join("\n");

    if std::env::var_os("ERRAND_WRITE_TYPES").is_some() {
        std::fs::write(PATH, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(PATH).unwrap() == generated, "protocol.ts is stale: run `npm run types`");
}
