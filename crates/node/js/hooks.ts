import type { ToolCall } from "./protocol.js";

export interface Hooks {
  /** Your own gate, asked before every call. `false` or a throw refuses it. */
  beforeTool?(call: ToolCall): boolean | undefined | Promise<boolean | undefined>;
  /** Opens a page at which the user signs in to an MCP server. A throw cancels the sign-in. */
  onSignIn?(url: string): unknown;
}
