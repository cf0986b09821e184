import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/run.mjs";
import { newFolder } from "../support/errand.mjs";
import { attempt, must, npm, projectWith, readmeProgram, runReadme } from "./project.mjs";

const packed = newFolder();
npm(root, ["pack", "--pack-destination", packed]);
const tarball = join(packed, readdirSync(packed)[0]);
// Nothing can be started by name, so neither can Rust.
const project = projectWith(tarball, { PATH: newFolder() });
const dist = join(project, "node_modules/errand/dist");

test("it is at most 12 MB, has no dependency, and is clean for publint and are-the-types-wrong", (t) => {
  t.diagnostic(`${statSync(tarball).size} bytes`);
  assert.ok(statSync(tarball).size <= 12e6);
  assert.deepEqual(
    readdirSync(join(project, "node_modules")).filter((name) => name[0] !== "."),
    ["errand", "zod"],
  );
  must(packed, join(import.meta.dirname, "node_modules/.bin/publint"), ["--strict", tarball]);
  must(packed, join(import.meta.dirname, "node_modules/.bin/attw"), [tarball]);
});

test("it answers as the README says, and from CommonJS", () => {
  runReadme(project);
  assert.ok(readmeProgram().trim().split("\n").length <= 15);
  const source = `require("errand").Errand.open({ dataDir: "data", shopping: true })
    .then((errand) => errand.submit({ query: "cheapest kettle" })).then((task) => task.result()).then(({ picks }) => console.log(picks[0].title))`;
  assert.match(must(project, process.execPath, ["--eval", source]), /Kettle/);
});

test("its typings infer what they should, and have no any", () => {
  copyFileSync(join(import.meta.dirname, "usage.mts"), join(project, "usage.mts"));
  writeFileSync(join(project, "readme.mts"), readmeProgram());
  const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
  const options = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2025", ...types];
  must(project, process.execPath, [
    join(root, "node_modules/typescript/bin/tsc"),
    ...options,
    "usage.mts",
    "readme.mts",
  ]);
  const typings = readdirSync(dist).filter((name) => /\.d\.m?ts$/.test(name));
  const code = typings.map((name) => readFileSync(join(dist, name), "utf8").replace(/\/\*.*?\*\//gs, ""));
  assert.doesNotMatch(code.join(), /\bany\b/);
});

test("a missing binary is named with its platform, and is found in that platform's own package", () => {
  const binary = readdirSync(dist).find((name) => name.endsWith(".node"));
  const own = join(project, "node_modules", `errand-${binary.split(".")[1]}`);
  mkdirSync(own);
  renameSync(join(dist, binary), join(own, binary));
  const { status, output } = attempt(project, process.execPath, ["agent.mjs"]);
  assert.equal(status, 1);
  assert.match(output, new RegExp(`binary for ${process.platform}-${process.arch}.*${binary}, is missing`));
  writeFileSync(join(own, "package.json"), JSON.stringify({ main: binary }));
  runReadme(project);
});
