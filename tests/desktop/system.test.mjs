// The app among the rest of the desktop: a window manager, a session bus and notifications.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { programPath } from "../../scripts/lib/setup.mjs";
import { cli, folderWith } from "../support/errand.mjs";
import { startBus } from "../support/keyring.mjs";
import { stocked } from "../support/lists.mjs";
import { eventually } from "../support/model.mjs";
import { environmentFor } from "./window.mjs";

/** The app's windows that are on the screen. */
function windows() {
  try {
    const lines = execFileSync("wmctrl", ["-lG"], { encoding: "utf8", stdio: "pipe" }).split("\n");
    const fields = lines.filter((line) => line.endsWith(" Errand")).map((line) => line.split(/\s+/));
    return fields.map(([id, , , , width, height]) => ({ id, size: `${width}x${height}` }));
  } catch {
    // The window manager has not started yet.
    return [];
  }
}

test("there is one app, which watches prices from the tray and remembers its window", async (t) => {
  const dataDir = folderWith({ market: { watchEveryMs: 500 } });
  const priced = (price) => stocked(`title,price,seller\nAlder Rice 1kg,${price} HKD,Larkmoor\n`, dataDir);
  await priced(30);
  await cli(dataDir, ["watch", "add", "Alder Rice", "--target", "26"]);
  const env = environmentFor(dataDir, await startBus(t));
  const start = (program, ...args) => {
    const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "ignore"] });
    t.after(() => child.kill("SIGKILL"));
    return child;
  };
  const launch = () => once(start(programPath("errand-desktop")), "exit");
  const shown = () => eventually(() => windows()[0], "the window");
  start("openbox");
  let heard = "";
  start("dbus-monitor", "interface=org.freedesktop.Notifications").stdout.on("data", (text) => {
    heard += text;
  });

  const exit = launch();
  const { id } = await shown();
  execFileSync("wmctrl", ["-ir", id, "-e", "0,20,20,900,600"]);
  await eventually(() => windows()[0].size === "900x600");
  // Only a check shows that the app has read its watches.
  await priced(29);
  await eventually(async () => /HK\$29/.test((await cli(dataDir, ["watch", "list"])).stdout), "a check");
  execFileSync("wmctrl", ["-ic", id]);
  await eventually(() => windows().length === 0, "the window to close");
  await priced(25);
  await eventually(() => /Alder Rice 1kg.*reached your target\. Now HK\$25/s.test(heard), "the notification");

  assert.deepEqual(await launch(), [0, null]);
  assert.equal((await shown()).id, id);
  assert.equal(heard.match(/member=Notify/g).length, 1);
  await cli(dataDir, ["watch", "remove", "1"]);
  execFileSync("wmctrl", ["-ic", id]);
  assert.deepEqual(await exit, [0, null]);

  launch();
  await eventually(() => windows()[0]?.size === "900x600", "the same size");
});
