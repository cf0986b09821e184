// The MCP server that approvals.ts starts.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const notes = ["Buy tea"];
const server = new McpServer({ name: "notes", version: "1.0.0" });
server.registerTool("list", { description: "Lists the notes." }, () => ({
  content: [{ type: "text", text: notes.join("\n") }],
}));
server.registerTool("add", { description: "Adds a note.", inputSchema: { text: z.string() } }, ({ text }) => ({
  content: [{ type: "text", text: `There are now ${notes.push(text)} notes.` }],
}));
await server.connect(new StdioServerTransport());
