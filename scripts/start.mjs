// With no command it opens the app, or serves it where there is no display. Otherwise it is `errand`.
import { existsSync } from "node:fs";
import { callersFolder, run, say, succeeds } from "./lib/run.mjs";
import { buildCore, buildDesktop, buildInfer, programPath } from "./lib/setup.mjs";

const args = process.argv.slice(2);
const hasCommand = args.some((arg, index) => !arg.startsWith("--data-dir") && args[index - 1] !== "--data-dir");
const hasDisplay = process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

const opensWindow = !hasCommand && hasDisplay;
if (opensWindow) buildDesktop();
else buildCore();
// It takes minutes to build, so a question that needs no local model does not wait for it.
const canBuildInfer = process.platform === "linux" || succeeds("cmake", "--version");
const mayNeedInfer = !hasCommand || args.includes("serve") || existsSync(programPath("errand-infer"));
if (args.includes("model") || args.includes("local") || (mayNeedInfer && canBuildInfer)) buildInfer();
if (!hasCommand && !hasDisplay) {
  say("there is no display, so the app is served to a browser.");
  args.push("serve");
}
// Ctrl-C reaches the program too. Waiting for it lets it record how its tasks ended.
process.on("SIGINT", () => {});
run(programPath(opensWindow ? "errand-desktop" : "errand"), args, { cwd: callersFolder });
