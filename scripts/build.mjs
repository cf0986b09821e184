import { buildCore } from "./lib/setup.mjs";

buildCore();
