import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { newFolder, startCli } from "./errand.mjs";

/** Starts `errand serve`, and follows its events. */
export const serve = async (t, dataDir = newFolder(), env = {}) =>
  connect(await startCli(t, dataDir, ["serve"], env).firstLine());

/** To an address with a token. */
export async function connect(address) {
  const url = new URL(address);
  const authorization = `Bearer ${url.searchParams.get("token")}`;
  const request = async (path, { body, ...headers } = {}) => {
    const sent = http.request(new URL(path, url), { method: body ? "POST" : "GET", headers, agent: false });
    return (await once(sent.end(body), "response"))[0];
  };
  const textOf = async (response) => Buffer.concat(await response.toArray()).toString();
  const command = async (command) =>
    JSON.parse(await textOf(await request("/api/command", { authorization, body: JSON.stringify(command) })));
  const events = [];
  const feed = await request("/api/events", { authorization });
  createInterface(feed)
    .on("line", (line) => events.push(...JSON.parse(line)))
    // The server is killed when the test ends.
    .on("error", () => {});
  return { url, authorization, request, textOf, command, events };
}
