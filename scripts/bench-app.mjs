import { runOnScreen } from "./lib/desktop.mjs";

runOnScreen("bench/app.mjs", ...process.argv.slice(2));
