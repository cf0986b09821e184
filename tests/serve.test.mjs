import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { cli, contentsOf, newFolder, startCli } from "./support/errand.mjs";
import { eventually, forever, raw, say, shopper, startModel } from "./support/model.mjs";

async function serve(t, dataDir = newFolder()) {
  const url = new URL(await startCli(t, dataDir, ["serve"]).firstLine());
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

test("it serves the UI, and answers through a model that is then saved", async (t) => {
  const { model, requests } = await startModel(t, shopper("toaster", [raw.chunk({ content: "One moment." })]));
  const dataDir = newFolder();
  const { url, request, textOf, command, events } = await serve(t, dataDir);
  const [, script] = /src="([^"]+\.js)"/.exec(await textOf(await request(url)));
  assert.match((await request(script)).headers["content-type"], /javascript/);

  await command({ type: "set_model", model, keepKey: false });
  const { threadId } = await command({ type: "submit", query: "something for bread" });
  const { result } = await eventually(() => events.find(({ type }) => type === "done"));
  assert.match(result.picks[0].title, /Toaster/);
  assert.deepEqual(
    (await command({ type: "threads" })).map(({ id, title }) => [id, title]),
    [[threadId, "something for bread"]],
  );

  // The journal gives back what was heard live, but for the answer's text, which its result holds.
  const untimed = (list) => list.filter(({ delta }) => delta?.trim() !== result.text).map(({ at, ...event }) => event);
  assert.deepEqual(untimed((await command({ type: "thread", threadId })).events), untimed(events));

  await cli(dataDir, ["ask", "and in the terminal"]);
  assert.equal(requests.length, 4);
});

test("a running thread can be read mid-stream, and cancelled", async (t) => {
  const { model } = await startModel(t, [say("So far", forever)]);
  const { command, events } = await serve(t);
  await command({ type: "set_model", model, keepKey: false });
  const { threadId } = await command({ type: "submit", query: "q" });
  await eventually(() => events.some(({ type }) => type === "text"));
  assert.deepEqual(await command({ type: "thread", threadId }), { events, running: true });
  assert.equal(await command({ type: "cancel", threadId }), true);
  await eventually(() => events.at(-1).error?.code === "CANCELLED");
});

test("a pasted key is never shown or saved, and does not follow a new address", async (t) => {
  const [own, other] = [await startModel(t, () => say("ok")), await startModel(t, [])];
  const dataDir = newFolder();
  const { command } = await serve(t, dataDir);
  const set = (model, keepKey) => command({ type: "set_model", model, keepKey });
  assert.equal((await set({ ...own.model, apiKey: "made-up-secret" }, false)).model.apiKey, "[redacted]");
  assert.equal((await set(other.model, true)).code, "INVALID_OPTIONS");
  await set({ ...own.model, name: "renamed" }, true);
  await command({ type: "submit", query: "q" });
  const [{ model, headers }] = await eventually(() => own.requests.length > 0 && own.requests);
  assert.deepEqual([model, headers.authorization], ["renamed", "Bearer made-up-secret"]);
  assert.ok(!contentsOf(dataDir).includes("made-up-secret"));
});

test("it needs this run's token, its own host name and its own origin", async (t) => {
  const [{ url, authorization, request }, another] = [await serve(t), await serve(t)];
  const body = JSON.stringify({ type: "settings" });
  const cases = [
    [200, "/api/command", { body, authorization, origin: url.origin }],
    [401, "/api/command", { body }],
    [401, "/api/command", { body, authorization: another.authorization }],
    [401, "/api/events", {}],
    [401, "/", {}],
    [403, "/api/command", { body, authorization, origin: another.url.origin }],
    [403, "/api/command", { body, authorization, origin: "null" }],
    [403, "/api/command", { body, authorization, host: `rebound.example:${url.port}` }],
    [400, "/api/command", { body: "{", authorization }],
  ];
  assert.equal(url.hostname, "127.0.0.1");
  for (const [status, path, options] of cases) {
    assert.equal((await request(path, options)).resume().statusCode, status, JSON.stringify([path, options]));
  }
});
