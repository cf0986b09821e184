export { type AgUiEvent, toAgUi } from "./ag-ui.js";
export type { Child } from "./child.js";
export { Errand, type FollowOptions, type Options, type SubmitOptions } from "./errand.js";
export { ErrandError } from "./error.js";
export type { EventOf } from "./events.js";
export { filter, prune, type RedactOptions, redact } from "./guards.js";
export type { Keys, StoredKey } from "./keys.js";
export type {
  Admission,
  Api,
  Budget,
  Certainty,
  CostLine,
  CostSource,
  Counters,
  Effect,
  ErrorCode,
  ErrorInfo,
  Event,
  Exit,
  FleetOptions,
  FleetSettings,
  Guard,
  InferSettings,
  KeyRef,
  Launch,
  Limits,
  MarketSettings,
  McpOAuth,
  McpServer,
  ModelSettings,
  Money,
  Offer,
  OtherSeller,
  Pick,
  Pool,
  PoolStatus,
  Preference,
  PreferenceKind,
  Price,
  Profile,
  Queue,
  Rating,
  Result,
  Settings,
  SourceKind,
  SourceSettings,
  StatedPreference,
  Status,
  Stock,
  TaskStatus,
  ThreadSummary,
  ThreadView,
  Tier,
  ToolCall,
  TotalIs,
  UnitPrice,
  Usage,
} from "./protocol.js";
export type { JsonSchema, Schema, StandardSchema } from "./schema.js";
export {
  type Script,
  type ScriptedModel,
  type ScriptedReply,
  type ScriptedRequest,
  scriptedModel,
} from "./scripted.js";
export type { ResultWith, Task } from "./task.js";
export type { Telemetry } from "./telemetry.js";
export { type Tool, type ToolContext, tool } from "./tool.js";
