import { nodeTool, run } from "./lib/run.mjs";
import { buildTypeScript, buildUi, prepareInfer } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

ensureSystem("desktop");
prepareInfer();
// The desktop host embeds the UI, and the scripts import the package's typings.
buildUi();
buildTypeScript();

nodeTool("@biomejs/biome/bin/biome", "check", "--error-on-warnings");
for (const project of [".", "crates/node", "ui"]) nodeTool("typescript/bin/tsc", "--noEmit", "--project", project);
run("cargo", ["fmt", "--all", "--check"]);
const strictly = ["--locked", "--all-targets", "--", "--deny", "warnings"];
run("cargo", ["clippy", "--workspace", "--exclude", "errand-infer", ...strictly]);
// In the profile that it is built in, or llama.cpp would be compiled twice.
run("cargo", ["clippy", "--release", "--package", "errand-infer", ...strictly]);
