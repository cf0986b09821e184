import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { root } from "../../scripts/lib/run.mjs";
import { targetDir } from "../../scripts/lib/setup.mjs";
import { projectWith, runReadme } from "./project.mjs";

test("the last commit installs from its git URL, with no WebKit to be found", () => {
  // A target folder of its own keeps the libraries for the next run, and this commit's code out of the checkout's build.
  const env = { PKG_CONFIG: "false", CARGO_TARGET_DIR: join(targetDir, "from-git") };
  runReadme(projectWith(`git+${pathToFileURL(root)}`, env));
});
