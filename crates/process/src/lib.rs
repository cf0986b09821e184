//! Process trees, terminals, and MCP servers as tools.

mod child;
mod launch;
mod mcp;
mod output;
mod relay;
mod tree;

pub use child::{Child, Exit};
pub use launch::{Launch, TerminalSize};
pub use mcp::{McpServer, McpServers};
pub use output::Chunk;
