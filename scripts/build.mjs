import { buildCore, buildInfer } from "./lib/setup.mjs";

buildCore();
buildInfer();
