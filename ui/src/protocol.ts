export type * from "../../crates/node/js/protocol";
