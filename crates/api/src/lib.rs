//! Settings in, [`Errand`] out. A host reaches the core through this crate, and carries its commands and events.

mod command;
mod config;
mod data_dir;
mod doctor;
mod errand;
mod export;
mod feed;
mod imports;
mod keys;
mod logs;
mod mcp;
mod model_choice;
mod models;
mod picture;
mod report;
mod settings;
mod sign_in;
mod sources;
mod vitals;
mod watching;

pub use command::{Command, Replies, Role, Submitted};
pub use config::{ConfigFile, parse as parse_config};
use data_dir::create_data_dir;
pub use data_dir::default_data_dir;
pub use doctor::{Check, check_setup};
pub use errand::{Errand, Host};
pub use errand_guard::{Find, InstructionFilter, Internals, REDACTED, Secrets, remember};
pub use errand_local::{Installed, NearbyServer};
pub use errand_market::text::web_address;
pub use errand_market::{
    Alert, Catalog, CatalogInfo, Certainty, Checked, Cost, Currency, DecimalMark, Encoding, FileOptions, ImportEvent,
    ImportOptions, ImportReport, Language, Line, Market, MarketSettings, Money, Offer, Place, SourceInfo, SourceKind,
    Stock, Taxes, TotalIs, Watch,
};
pub use errand_model::{Api, ModelSettings, Usd};
pub use errand_net::{Error, ErrorCode, Result, read_text, read_text_file};
pub use errand_process::{Child, Chunk, Exit, Launch};
pub use errand_runtime::{
    Admission, Attendance, Dispatch, Event, EventKind, Gate, Invocation, Request, Scope, Status, Task, TaskBudget,
    TaskResult, TaskStatus, Tool, ToolCall, ToolDefinition, prune,
};
pub use errand_shop::{Pick, Preference, PreferenceKind, Preferences, StatedPreference};
pub use errand_vault::{KeyRef, Keyring, OpenBrowser, Recipient, SecretString, keep_openrouter_key, use_variables};
pub use export::{Export, picks_of};
pub use feed::EventFeed;
pub use imports::{Import, Imported};
pub use keys::KeyStatus;
pub use logs::Logs;
pub use mcp::{McpStatus, NewMcpServer};
pub use models::{Download, LocalModels};
pub use settings::{MAX_JSON_BYTES, Settings, from_json, too_much_json};
pub use sources::SourceChange;
pub use vitals::Vitals;
pub use watching::Notice;
