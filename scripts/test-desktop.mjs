import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fail, run, say, step } from "./lib/run.mjs";
import { buildDesktop, targetDir } from "./lib/setup.mjs";
import { ensureSystem } from "./lib/system.mjs";

if (process.platform !== "linux") fail("the desktop test runs on Linux only.");
ensureSystem("core", "desktop", "test", "desktopTest");
buildDesktop();

const tools = join(targetDir, "tools");
if (!existsSync(join(tools, "bin/tauri-driver"))) {
  say(`building tauri-driver in ${tools}`);
  step("cargo", ["install", "tauri-driver", "--version", "^2.1", "--locked", "--debug", "--root", tools]);
}
const env = {
  ...process.env,
  PATH: `${join(tools, "bin")}${delimiter}${process.env.PATH}`,
  WAYLAND_DISPLAY: undefined,
};
const screen = ["--auto-servernum", "--server-args=-screen 0 1280x900x24"];
run("xvfb-run", [...screen, process.execPath, "--test", "--test-reporter=spec", "tests/desktop/app.test.mjs"], { env });
