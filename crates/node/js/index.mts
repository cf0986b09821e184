// One copy serves both module systems, so that an ErrandError is an instance of the same class in each.
export type * from "./index.js";
export { Errand, ErrandError, filter, prune, redact, scriptedModel, toAgUi, tool } from "./index.js";
