//! Process trees, terminals, and MCP servers as tools.

mod census;
mod child;
mod launch;
mod mcp;
mod output;
mod relay;
mod tree;

pub use census::{ProcessStatus, processes};
pub use child::{Child, Exit};
pub use launch::{Launch, TerminalSize};
pub use mcp::{McpServer, McpServers, Offered};
pub use output::Chunk;
