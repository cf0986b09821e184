import { existsSync } from "node:fs";
import { join } from "node:path";
import { say, step, succeeds } from "./run.mjs";
import { targetDir } from "./setup.mjs";

/**
 * The path of a Node of that major version, from conda-forge. It says so if there is none.
 * @param {number} major
 */
export function nodeOf(major) {
  const prefix = join(targetDir, "tools", `node${major}`);
  const node = join(prefix, "bin/node");
  if (existsSync(node)) return node;
  if (!succeeds("micromamba", "--version"))
    return void say(`what needs Node ${major} is NOT RUN: micromamba would install it.`);
  step("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", `nodejs=${major}`]);
  return node;
}
