// Builds each part, and only when it is out of date.
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import { fail, nodeTool, root, say, step } from "./run.mjs";
import { ensureSystem } from "./system.mjs";

export const targetDir = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/** @param {string} name */
export function programPath(name) {
  return join(targetDir, "release", process.platform === "win32" ? `${name}.exe` : name);
}

/**
 * @param {string} path
 * @returns {number}
 */
function lastChange(path) {
  const stats = statSync(path);
  const inside = stats.isDirectory() ? readdirSync(path).map((name) => lastChange(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

/**
 * @param {string} output
 * @param {string[]} inputs
 */
function isStale(output, inputs) {
  const built = resolve(root, output);
  return !existsSync(built) || inputs.some((input) => lastChange(resolve(root, input)) > lastChange(built));
}

/** @param {string} folder */
export function installNodeModules(folder = ".") {
  if (!isStale(join(folder, "node_modules/.package-lock.json"), [join(folder, "package-lock.json")])) return;
  const npm = process.env.npm_execpath ?? fail("run this through npm.");
  say(`installing npm packages in ${resolve(root, folder)}`);
  step(process.execPath, [npm, "ci", "--include=dev", "--ignore-scripts"], { cwd: resolve(root, folder) });
}

export function buildUi() {
  installNodeModules();
  if (isStale("ui/dist/index.html", ["ui/src", "ui/index.html", "ui/vite.config.ts", "package-lock.json"])) {
    nodeTool("vite/bin/vite.js", "build", "ui", "--logLevel", "warn");
  }
}

export function buildTypeScript() {
  installNodeModules();
  const bundling = "crates/node/rolldown.config.mjs";
  if (isStale("dist/index.js", ["crates/node/js", "crates/node/tsconfig.json", "tsconfig.json", bundling])) {
    nodeTool("typescript/bin/tsc", "--project", "crates/node");
    nodeTool("rolldown/bin/cli.mjs", "--config", bundling, "--log-level", "warn");
    copyFileSync(join(root, "crates/node/js/package.json"), join(root, "dist/package.json"));
  }
}

/** The addon, and unless it is wanted `alone`, the `errand` command. */
export function buildCore(alone = false) {
  ensureSystem("core");
  buildUi();
  buildTypeScript();
  const names = /** @type {Record<string, string>} */ ({ win32: "errand_node.dll", darwin: "liberrand_node.dylib" });
  const library = join(targetDir, "release", names[process.platform] ?? "liberrand_node.so");
  cargoBuild(alone ? library : programPath("errand"), alone ? ["--lib"] : []);

  const { platformName } = createRequire(import.meta.url)(join(root, "dist/native.js"));
  const addon = join(root, "dist", `errand.${platformName()}.node`);
  if (isStale(addon, [library])) {
    // Writing over a library in place would crash any process that has it loaded.
    copyFileSync(library, `${addon}.new`);
    renameSync(`${addon}.new`, addon);
  }
}

export function prepareInfer() {
  ensureSystem("core", "infer");
  // llama-cpp-sys-2 links its libraries into this folder, and fails without it. It mistakes it for one of Cargo's.
  for (const profile of ["debug", "release"]) mkdirSync(join(targetDir, profile, "build/deps"), { recursive: true });
}

/** The server for local models. It needs CMake, so the addon does without it. */
export function buildInfer() {
  prepareInfer();
  cargoBuild(programPath("errand-infer"), ["--package", "errand-infer"]);
}

export function buildDesktop() {
  ensureSystem("core", "desktop");
  buildUi();
  cargoBuild(programPath("errand-desktop"), ["--package", "errand-desktop"]);
}

/**
 * @param {string} output
 * @param {string[]} selection
 */
function cargoBuild(output, selection) {
  const isFirst = !existsSync(output);
  if (isFirst) say(`building ${basename(output)}. The first build takes a few minutes.`);
  step("cargo", ["build", "--release", "--locked", ...selection, ...(isFirst ? [] : ["--quiet"])]);
}
