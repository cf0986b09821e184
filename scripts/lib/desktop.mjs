import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fail, run, say, step } from "./run.mjs";
import { buildCore, buildDesktop, targetDir } from "./setup.mjs";
import { ensureSystem } from "./system.mjs";

/**
 * Builds the app, and runs Node on a screen of its own, with the app's driver on PATH.
 * @param {string[]} args
 */
export function runOnScreen(...args) {
  if (process.platform !== "linux") fail("the app is driven on Linux only.");
  ensureSystem("core", "desktop", "test", "desktopTest");
  buildCore();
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
  run("xvfb-run", [...screen, process.execPath, ...args], { env });
}
