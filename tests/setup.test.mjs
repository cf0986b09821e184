// What a screen's settings pages ask of the core.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cli, contentsOf, folderWith, newFolder } from "./support/errand.mjs";
import { startKeyring } from "./support/keyring.mjs";
import { eventually, say, startModel } from "./support/model.mjs";
import { startOpenRouter } from "./support/openrouter.mjs";
import { quotingServer } from "./support/planted.mjs";
import { serve } from "./support/serve.mjs";

const KEY = "made-up-key-0123456789";
const savedIn = (dataDir) => JSON.parse(readFileSync(join(dataDir, "settings.json")));

test("a model is checked without being saved", async (t) => {
  const { model } = await startModel(t, ({ headers }) =>
    headers.authorization === `Bearer ${KEY}` ? say("OK") : { status: 401 },
  );
  const { command } = await serve(t);
  const check = (apiKey) => command({ type: "check_model", model: { ...model, apiKey }, keepKey: false });
  assert.deepEqual([await check(KEY), (await check("another-made-up-key")).code], [null, "AUTH"]);
  assert.equal((await command({ type: "settings" })).model, undefined);
});

test("a screen signs in to OpenRouter, and a new attempt ends the one before", async (t) => {
  const [baseUrl, dataDir] = [`${await startOpenRouter(t, KEY)}/api/v1`, newFolder()];
  const { command } = await serve(t, dataDir, await startKeyring(t));
  await command({ type: "begin_sign_in", baseUrl });
  const page = await command({ type: "begin_sign_in", baseUrl });
  const finished = command({ type: "finish_sign_in" });
  await fetch(page);
  assert.deepEqual(await finished, { keyring: "openrouter" });

  await command({ type: "begin_sign_in", baseUrl });
  const abandoned = command({ type: "finish_sign_in" });
  await command({ type: "cancel_sign_in" });
  assert.equal((await abandoned).code, "CANCELLED");
  assert.ok(!contentsOf(dataDir).includes(KEY));
});

test("keys are listed as set or not, and from where, and only one that is in use can be set", async (t) => {
  const market = {
    ratesUrl: "http://127.0.0.1:9/",
    sources: { serpapi: { enabled: false, url: "http://127.0.0.1:9/" } },
  };
  const dataDir = folderWith({
    model: { baseUrl: "http://127.0.0.1:9/v1", name: "m", apiKey: { env: "UNSET_KEY" } },
    market,
  });
  const { command } = await serve(t, dataDir, await startKeyring(t));
  await command({ type: "change_source", name: "serpapi", change: { enabled: true, apiKey: KEY } });
  const listed = (isSet) => [
    { usedBy: "m", place: { env: "UNSET_KEY" }, isSet: false },
    { usedBy: "serpapi", place: { keyring: "serpapi" }, isSet },
  ];
  assert.deepEqual(await command({ type: "keys" }), listed(true));
  await command({ type: "unset_key", name: "serpapi" });
  assert.deepEqual(await command({ type: "keys" }), listed(false));
  await command({ type: "set_key", name: "serpapi", key: KEY });
  assert.equal((await command({ type: "set_key", name: "other", key: KEY })).code, "INVALID_INPUT");
  assert.deepEqual(await command({ type: "keys" }), listed(true));
  assert.ok(!contentsOf(dataDir).includes(KEY));
});

test("MCP servers come and go without a restart, and a broken one leaves the app working", async (t) => {
  const { model, requests } = await startModel(t, () => say("Hello."));
  const dataDir = folderWith({ model, mcp: { "old.one": { command: join(newFolder(), "gone") } } });
  const { command, events } = await serve(t, dataDir, await startKeyring(t));
  const toolsOffered = async (query) => {
    const { threadId } = await command({ type: "submit", query });
    await eventually(() => events.some((event) => event.type === "done" && event.threadId === threadId));
    return requests
      .at(-1)
      .tools.map((tool) => tool.function.name)
      .filter((name) => name.includes("__"));
  };
  assert.deepEqual(await toolsOffered("hello"), []);
  assert.match((await command({ type: "mcp_servers" }))[0].problem.message, /could not be started/);
  await command({ type: "remove_mcp_server", name: "old.one" });

  const add = (name, server) => command({ type: "add_mcp_server", name, server: { args: [], ...server } });
  assert.equal((await add("bad", { place: "false", key: KEY, variable: "K" })).code, "MCP_UNAVAILABLE");
  assert.equal(
    await add("notes", { place: process.execPath, args: quotingServer().args, key: KEY, variable: "QUOTE" }),
    null,
  );
  assert.deepEqual(await toolsOffered("hello again"), ["notes__read", "notes__save", "notes__log"]);
  assert.deepEqual(
    [Object.keys(savedIn(dataDir).mcp), savedIn(dataDir).mcp.notes.env],
    [["notes"], { QUOTE: { keyring: "mcp-notes" } }],
  );
  assert.deepEqual(
    (await command({ type: "keys" })).map(({ usedBy }) => usedBy),
    ["notes"],
  );
  assert.ok(!(contentsOf(dataDir) + requests.at(-1).text).includes(KEY));

  await command({ type: "unset_key", name: "mcp-notes" });
  assert.deepEqual(await toolsOffered("with no key"), []);
  await command({ type: "set_key", name: "mcp-notes", key: KEY });
  assert.equal((await toolsOffered("with a new key")).length, 3);

  await command({ type: "remove_mcp_server", name: "notes" });
  assert.deepEqual([await toolsOffered("and again"), savedIn(dataDir).mcp], [[], undefined]);
  await eventually(async () => (await command({ type: "status" })).processes.length === 0);
});

test("a key that is replaced stays bound to its service", async (t) => {
  const [dataDir, keyring] = [newFolder(), await startKeyring(t)];
  const { command } = await serve(t, dataDir, keyring);
  const service = "http://127.0.0.1:9";
  await command({
    type: "set_model",
    model: { baseUrl: service, name: "m", apiKey: KEY },
    keepKey: false,
    saveKey: true,
  });
  await command({ type: "set_key", name: service, key: "another-made-up-key" });
  assert.equal((await cli(dataDir, ["key", "list"], keyring)).stdout, `${service}  ${service}\n`);
});

test("a silent MCP server keeps neither the others nor its page waiting, and a key in its arguments is not shown", async (t) => {
  const silent = { command: process.execPath, args: ["-e", "setTimeout(() => {}, 99_000)", "--", "--api-key", KEY] };
  const { command } = await serve(t, folderWith({ mcp: { silent, notes: quotingServer({ QUOTE: "q" }) } }));
  await eventually(async () => (await command({ type: "mcp_servers" })).map(({ name }) => name).join() === "notes");
  const shown = JSON.stringify([await command({ type: "status" }), await command({ type: "settings" })]);
  assert.ok(shown.includes("--api-key [redacted]") && !shown.includes(KEY));
});

test("a file comes in pieces, and is imported again with what it left in doubt", async (t) => {
  const { command } = await serve(t, newFolder(), { TMPDIR: newFolder() });
  const bytes = Buffer.from("title,price\nCafé Kettle,30\n,5\n", "latin1");
  const upload = (offset, end, name = "../list.csv") =>
    command({ type: "upload", name, offset, base64: bytes.subarray(offset, end).toString("base64") });
  await upload(0, 9);
  assert.match((await upload(12)).message, /Another file/);
  const path = await upload(9);
  assert.match((await command({ type: "import", file: { path } })).message, /name its encoding: windows-1252/);
  const { catalog, skipped, faults, withoutCurrency } = await command({
    type: "import",
    file: { path, encoding: "windows-1252" },
  });
  assert.deepEqual([catalog.name, catalog.offers, skipped, faults.length, withoutCurrency], ["list", 1, 1, 1, 1]);
  assert.equal(
    (await command({ type: "import", file: { path, encoding: "windows-1252", currency: "EUR", replace: true } }))
      .withoutCurrency,
    0,
  );

  assert.match(
    (await command({ type: "import", file: { path, encoding: "windows-1252" } })).message,
    /You have a price list called "list"/,
  );

  await upload(0, 9, "next.csv");
  await command({ type: "remove_catalog", name: "list" });
  assert.deepEqual([existsSync(path), await command({ type: "catalogs" })], [false, []]);
});
