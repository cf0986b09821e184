// An empty project outside the checkout, into which the package is installed.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/lib/run.mjs";
import { newFolder } from "../support/errand.mjs";

export function attempt(cwd, program, args, env) {
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    encoding: "utf8",
    env: { ...process.env, ...env },
  });
  return { status, stdout, output: stdout + stderr };
}

export function must(...command) {
  const { status, stdout, output } = attempt(...command);
  assert.equal(status, 0, output);
  return stdout;
}

export const npm = (cwd, args, env) => must(cwd, process.execPath, [process.env.npm_execpath, ...args], env);

export function projectWith(source, env) {
  const folder = newFolder();
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  npm(folder, ["install", "--no-audit", "--no-fund", source, join(root, "node_modules/zod")], env);
  return folder;
}

export const readmeProgram = () => /```ts\n(.*?)```/s.exec(readFileSync(join(root, "README.md"), "utf8"))[1];

/** Runs the README's program, with a scripted model in place of its own. */
export function runReadme(folder) {
  const script = '[{ calls: [{ name: "stock", args: { item: "kettle" } }] }, "Yes, three."]';
  const model = `const model = (await (await import("errand")).scriptedModel(${script})).settings`;
  const program = readmeProgram().replace(/const model = \{.*?\}/, model);
  assert.doesNotMatch(program, /provider/);
  writeFileSync(join(folder, "agent.mjs"), program);
  assert.equal(must(folder, process.execPath, ["agent.mjs"]), "Yes, three.");
}
