// A real Secret Service, on a bus and in folders of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { newFolder } from "./errand.mjs";
import { eventually } from "./model.mjs";

/** A bus that starts no service by itself. Returns the environment that leads to it. */
export async function startBus(t) {
  const folder = newFolder();
  const policy =
    '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>';
  writeFileSync(
    join(folder, "bus.conf"),
    `<busconfig><type>session</type><listen>unix:dir=${folder}</listen>${policy}</busconfig>`,
  );
  const bus = spawn("dbus-daemon", ["--config-file", join(folder, "bus.conf"), "--print-address"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  t.after(() => bus.kill("SIGKILL"));
  return { DBUS_SESSION_BUS_ADDRESS: (await once(createInterface(bus.stdout), "line"))[0] };
}

const daemons = new WeakMap();

/** It then answers nothing, as while it shows a prompt. */
export const freezeKeyring = (bus) => daemons.get(bus).kill("SIGSTOP");

const callService = (bus, ...args) =>
  promisify(execFile)(
    "dbus-send",
    ["--session", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets", ...args],
    { env: { ...process.env, ...bus } },
  );

/** With `hasCollection` off it has no default collection, as under WSL. */
export async function startKeyring(t, hasCollection = true) {
  const [bus, home] = [await startBus(t), newFolder()];
  const env = { PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: home, XDG_DATA_HOME: home, ...bus };
  const args = ["--foreground", "--components=secrets", ...(hasCollection ? ["--unlock"] : [])];
  const daemon = spawn("gnome-keyring-daemon", args, { env, stdio: ["pipe", "ignore", "ignore"] });
  t.after(() => daemon.kill("SIGKILL"));
  daemon.stdin.end("test");
  const alias = () => callService(bus, "org.freedesktop.Secret.Service.ReadAlias", "string:default").catch(() => {});
  await eventually(async () => (await alias())?.stdout.includes(hasCollection ? "collection" : "path"), "the keyring");
  daemons.set(bus, daemon);
  return bus;
}

export const lockKeyring = (bus) =>
  callService(bus, "org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login");
