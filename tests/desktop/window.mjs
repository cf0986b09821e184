// Drives the built app through tauri-driver, which speaks plain WebDriver.
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { programPath } from "../../scripts/lib/setup.mjs";
import { newFolder } from "../support/errand.mjs";
import { eventually } from "../support/model.mjs";

export const ENTER = "\uE007";

async function freePorts() {
  const servers = [0, 1].map(() => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => String(server.address().port));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Nothing of the app's is kept outside the test's own folders. */
export function environmentFor(dataDir, more) {
  const home = newFolder();
  const folders = { XDG_DATA_HOME: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home };
  return { ...process.env, ERRAND_DATA_DIR: dataDir, ...folders, LC_ALL: "C.UTF-8", LANGUAGE: "en", ...more };
}

export async function openWindow(t, dataDir, environment, application = programPath("errand-desktop")) {
  const [port, nativePort] = await freePorts();
  const env = environmentFor(dataDir, environment);
  // In a group of its own, so that the app and the native driver go with it.
  const driver = spawn("tauri-driver", ["--port", port, "--native-port", nativePort], {
    env,
    stdio: "ignore",
    detached: true,
  });
  t.after(() => process.kill(-driver.pid, "SIGKILL"));

  const send = async (method, path, body) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: body && JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error} ${value.message}`);
    return value;
  };
  await eventually(() => send("GET", "/status").catch(() => false), "tauri-driver");
  const capabilities = { alwaysMatch: { "tauri:options": { application } } };
  const launchedAt = performance.now();
  const session = `/session/${(await send("POST", "/session", { capabilities })).sessionId}`;

  const evaluate = (script, ...args) => send("POST", `${session}/execute/sync`, { script, args });
  const texts = (selector) =>
    evaluate("return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)", selector);
  const act = async (selector, action, body) => {
    const find = async () => (await send("POST", `${session}/elements`, { using: "css selector", value: selector }))[0];
    const attempt = async () => {
      const [id] = Object.values(await eventually(find, selector));
      await send("POST", `${session}/element/${id}/${action}`, body);
      return true;
    };
    // It may be in the page a frame before it is shown.
    const unlessHidden = (error) => (/not interactable/.test(error.message) ? false : Promise.reject(error));
    await eventually(() => attempt().catch(unlessHidden), `${selector} to be shown`);
  };
  return {
    launchedAt,
    texts,
    evaluate,
    click: (selector) => act(selector, "click", {}),
    type: (selector, text) => act(selector, "value", { text }),
    waitFor: (selector, pattern) =>
      eventually(async () => (await texts(selector)).some((text) => pattern.test(text)), `${pattern} in ${selector}`),
    close: () => send("DELETE", session),
  };
}
