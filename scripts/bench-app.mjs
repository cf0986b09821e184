import { runOnScreen } from "./lib/desktop.mjs";
import { step } from "./lib/run.mjs";
import { buildDesktop } from "./lib/setup.mjs";

buildDesktop();
step("cargo", ["build", "--release", "--locked", "--quiet", "--package", "errand-desktop", "--example", "empty"]);
runOnScreen("bench/app.mjs", ...process.argv.slice(2));
