// Type-checks the Rust code for macOS and Windows, from Linux. Nothing is linked, so no C code need be compiled.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root, run, step, succeeds } from "./lib/run.mjs";
import { buildUi, targetDir } from "./lib/setup.mjs";

const TARGETS = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/** The newest for which conda-forge has both targets' libraries. It is older than the Rust that Errand asks for. */
const CONDA_RUST = "1.96.0";

buildUi();
/** @type {NodeJS.ProcessEnv} */
const env = { ...process.env, CARGO_TARGET_DIR: join(targetDir, "platforms") };
if (succeeds("micromamba", "--version")) {
  const prefix = join(targetDir, "tools/rust");
  const packages = ["rust", ...TARGETS.map((target) => `rust-std-${target}`)].map((name) => `${name}=${CONDA_RUST}`);
  if (!existsSync(join(prefix, "bin/cargo"))) {
    step("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages]);
  }
  env.PATH = `${join(prefix, "bin")}${delimiter}${env.PATH}`;
} else {
  step("rustup", ["target", "add", ...TARGETS]);
}
for (const target of TARGETS) {
  for (const tool of ["cc", "ar"]) env[`${tool.toUpperCase()}_${target}`] = join(root, "scripts/stubs", tool);
}
// errand-infer's bindings are made from llama.cpp's headers, by the target's own compiler.
const packages = ["--workspace", "--exclude", "errand-infer"];
run(
  "cargo",
  ["check", "--locked", "--ignore-rust-version", ...packages, ...TARGETS.flatMap((target) => ["--target", target])],
  { env },
);
