import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Where the user typed the command. npm has moved to the package's folder since. */
export const callersFolder = process.env.INIT_CWD ?? process.cwd();

/** @param {string} message */
export function say(message) {
  console.error(`errand: ${message}`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  say(message);
  process.exit(1);
}

/**
 * Runs a program in the checkout, and exits with its status if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (error) fail(`could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * A set-up step prints to standard error, which leaves standard output to the command that was asked for.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function step(program, args, options) {
  run(program, args, { stdio: ["inherit", 2, 2], ...options });
}

/**
 * @param {string} program
 * @param {string[]} args
 */
export function succeeds(program, ...args) {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

/**
 * Runs a tool from node_modules by its script, which needs no shell on Windows.
 * @param {string} script
 * @param {string[]} args
 */
export function nodeTool(script, ...args) {
  step(process.execPath, [join(root, "node_modules", script), ...args]);
}
