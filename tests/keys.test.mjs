// Keys, settings and sign-in, against a real Secret Service. It needs Linux.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { ask, cli, contentsOf, folderWith, newFolder, open, script, startCli } from "./support/errand.mjs";
import { freezeKeyring, lockKeyring, startBus, startKeyring } from "./support/keyring.mjs";
import { call, eventually, say, startModel } from "./support/model.mjs";
import { startOpenRouter } from "./support/openrouter.mjs";
import { quotingServer } from "./support/planted.mjs";
import { serve } from "./support/serve.mjs";

const KEY = "made-up-0123456789";

/** This process, and each that it starts, then reaches that bus alone. */
const use = (bus) => Object.assign(process.env, bus);

async function startService(t, respond) {
  const server = http.createServer(async (req, res) => {
    const body = Buffer.concat(await req.toArray()).toString();
    const [status, json, headers] = respond(new URL(req.url, origin), body, req.headers, req.method);
    res.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return origin;
}

test("a key is set in one process, read in another for each request, bound to its service, and unset", async (t) => {
  use(await startKeyring(t));
  const [own, other, dataDir] = [await startModel(t, () => say("ok")), await startModel(t, []), newFolder()];
  const key = (args, input) => cli(dataDir, ["key", ...args], {}, input);
  assert.equal((await key(["set", "work"], `${KEY}\n`)).status, 0);
  assert.equal((await key(["list"])).stdout, "work  (not used yet)\n");

  const errand = await open(t, { dataDir, model: { ...own.model, apiKey: { keyring: "work" } } });
  const { events } = await ask(errand, `is ${KEY} my key?`);
  assert.deepEqual(
    [own.requests[0].headers.authorization, events[0].query],
    [`Bearer ${KEY}`, "is [redacted] my key?"],
  );
  assert.equal((await key(["list"])).stdout, `work  ${new URL(own.model.baseUrl).origin}\n`);
  const moved = await open(t, { model: { ...other.model, apiKey: { keyring: "work" } } });
  assert.match((await ask(moved, "q")).error.message, /is for http.*not given to http/);
  assert.equal(other.requests.length, 0);

  const long = "long-0".repeat(1000);
  await key(["set", "work", "--for", own.model.baseUrl], long);
  await ask(errand, long);
  assert.deepEqual(
    [own.requests[1].headers.authorization, own.requests[1].messages.at(-1).content],
    [`Bearer ${long}`, "[redacted]"],
  );
  assert.deepEqual(
    [(await key(["unset", "work"])).status, (await key(["unset", "work"])).status, (await key(["list"])).stdout],
    [0, 1, ""],
  );
  assert.match((await ask(errand, "q")).error.message, /no key "work".*errand key set work/);

  const { status, stderr } = await key(["set", "work", "Bearer", KEY]);
  assert.deepEqual([status, /never taken from an argument/.test(stderr), stderr.includes(KEY)], [1, true, false]);
  assert.ok(!contentsOf(dataDir).includes(KEY));
});

test("no bus, no service, no collection and a locked keyring are told apart from a missing key", async (t) => {
  const set = (bus) => cli(newFolder(), ["key", "set", "work"], bus, KEY);
  for (const bus of [
    { DBUS_SESSION_BUS_ADDRESS: `unix:path=${newFolder()}/none` },
    await startBus(t),
    await startKeyring(t, false),
  ]) {
    assert.match((await set(bus)).stderr, /KEYRING_UNAVAILABLE.*environment variable/);
  }
  const bus = await startKeyring(t);
  await set(bus);
  await lockKeyring(bus);
  const { model, requests } = await startModel(t, []);
  const { stderr } = await cli(folderWith({ model: { ...model, apiKey: { keyring: "work" } } }), ["ask", "q"], bus);
  assert.deepEqual([/KEYRING_LOCKED.*Unlock/.test(stderr), requests], [true, []], stderr);
});

test("a keyring that does not answer holds up neither the runtime, nor a cancellation, nor the exit", async (t) => {
  const [bus, { model }] = [await startKeyring(t), await startModel(t, [])];
  freezeKeyring(bus);
  const options = { dataDir: newFolder(), model: { ...model, apiKey: { keyring: "work" } } };
  const source = `import { Errand } from "errand";
    const errand = await Errand.open(${JSON.stringify(options)});
    const task = await errand.submit({ query: "q" });
    await new Promise((resolve) => setTimeout(resolve, 200));
    console.log((await errand.status()).tasks.length);
    task.cancel();
    console.log(await task.result().catch(({ code }) => code));
    await errand.close();`;
  assert.deepEqual(await script(source, bus), { status: 0, stdout: "1\nCANCELLED\n", stderr: "" });
});

test("a screen saves a key to the keyring and never gets it back, and is told if there is none", async (t) => {
  const { model, requests } = await startModel(t, () => say("ok"));
  const [dataDir, save] = [
    newFolder(),
    { type: "set_model", model: { ...model, apiKey: KEY }, keepKey: false, saveKey: true },
  ];
  use(await startBus(t));
  assert.equal((await (await serve(t, dataDir)).command(save)).code, "KEYRING_UNAVAILABLE");
  use(await startKeyring(t));
  const shown = await (await serve(t, dataDir)).command(save);
  assert.deepEqual(shown.model.apiKey, { keyring: new URL(model.baseUrl).origin });
  await cli(dataDir, ["ask", "q"]);
  assert.deepEqual([requests[0].headers.authorization, contentsOf(dataDir).includes(KEY)], [`Bearer ${KEY}`, false]);
});

test("an OAuth client's secret is listed as the model's key, and its token does not outlast it", async (t) => {
  use(await startKeyring(t));
  const origin = await startService(t, (_url, _body, { authorization }) => [
    200,
    { access_token: `token-${atob(authorization.slice("Basic ".length)).at(-1)}`, token_type: "Bearer" },
  ]);
  const { model, requests } = await startModel(t, () => say("ok"));
  const apiKey = { oauth: { tokenUrl: `${origin}/token`, clientId: "me", clientSecret: { keyring: "client" } } };
  const { command, events } = await serve(t, folderWith({ model: { ...model, apiKey } }));
  const asked = async (query) => {
    const { threadId } = await command({ type: "submit", query });
    return eventually(() => events.find((event) => event.type === "done" && event.threadId === threadId));
  };
  assert.deepEqual(await command({ type: "keys" }), [
    { usedBy: model.name, place: { keyring: "client" }, isSet: false },
  ]);
  for (const ending of ["a", "b"]) {
    await command({ type: "set_key", name: "client", key: KEY + ending });
    await asked(ending);
  }
  await command({ type: "unset_key", name: "client" });
  assert.match((await asked("c")).error.message, /no key "client"/);
  assert.deepEqual(
    requests.map(({ headers }) => headers.authorization),
    ["Bearer token-a", "Bearer token-b"],
  );
});

test("a new key reaches the MCP server that holds it, and the host keeps its own tools", async (t) => {
  const { model, requests } = await startModel(t, [call(["notes__read", {}]), say("ok")]);
  const notes = { ...quotingServer({ QUOTE: { keyring: "notes" } }), reads: ["read"] };
  const [bus, dataDir] = [await startKeyring(t), newFolder()];
  await cli(dataDir, ["key", "set", "notes"], bus, "old");
  const source = `
    import { Errand } from "errand";
    const tools = [{ name: "mine", description: "", parameters: {}, effect: "read", execute: () => "" }];
    const errand = await Errand.open({ ...${JSON.stringify({ dataDir, model, mcp: { notes } })}, tools });
    await errand.keys.set("notes", "new");
    await (await errand.submit({ query: "q" })).result();
    await errand.close();`;
  assert.deepEqual(await script(source, bus), { status: 0, stdout: "", stderr: "" });
  assert.ok(requests[0].tools.some((tool) => tool.function.name === "mine"));
  assert.equal(requests[1].messages.at(-1).content, "new");
});

test("a key does not go over plain HTTP beyond loopback, unless that host is allowed", async (t) => {
  const baseUrl = "http://models.invalid/v1";
  for (const options of [
    { model: { baseUrl, name: "m", apiKey: KEY } },
    { model: { baseUrl: `http://me:${KEY}@models.invalid/v1`, name: "m" } },
    { shopping: true, mcp: { notes: { url: baseUrl, headers: { "x-key": KEY } } } },
  ]) {
    await assert.rejects(open(t, options), { code: "INVALID_OPTIONS", message: /plain HTTP.*allowHttp/ });
  }
  await open(t, { model: { baseUrl, name: "m", apiKey: KEY }, allowHttp: ["models.invalid"] });
});

test("settings are shown redacted, and saving what was shown keeps the secrets", async () => {
  const saved = {
    model: { baseUrl: `https://me:${KEY}@models.invalid/v1`, name: "m", apiKey: { env: "MADE_UP" } },
    mcp: {
      a: { url: `https://notes.invalid/mcp?key=${KEY}`, headers: { authorization: KEY } },
      b: { command: "notes", env: { TOKEN: KEY } },
    },
  };
  const dataDir = folderWith(saved);
  const config = (args, input) => cli(dataDir, ["config", ...args], {}, input);
  const onDisk = () => JSON.parse(readFileSync(join(dataDir, "settings.json"), "utf8"));
  const { stdout } = await config(["show"]);
  assert.deepEqual([stdout.includes(KEY), stdout.match(/\[redacted\]/g).length], [false, 4]);
  assert.equal(
    (await config(["set", "--from", "-"], `\ufeff${stdout.replace('"dayUsd": 2.0', '"dayUsd": 3')}`)).status,
    0,
  );
  await config(["set", "model.name", "4"]);
  assert.deepEqual(
    [onDisk().mcp, onDisk().model, onDisk().budget.dayUsd],
    [saved.mcp, { ...saved.model, name: "4" }, 3],
  );
  assert.equal(statSync(join(dataDir, "settings.json")).mode & 0o077, 0);

  const before = onDisk();
  for (const [args, why] of [
    [["model.apiKey", KEY], /must not hold a key/],
    [
      ["model.apiKey", JSON.stringify({ oauth: { tokenUrl: "https://a.invalid", clientId: "me", clientSecret: KEY } })],
      /must not hold a key/,
    ],
    [["budget.dayUsd", KEY], /budget.dayUsd.*a number/],
    [["budget.weekUsd", "1"], /unknown field/],
    [["mcp.a.url", "https://other.invalid/mcp"], /for its old address/],
    [["model.baseUrl", "https://me:[redacted]@other.invalid/v1"], /Give it whole/],
  ]) {
    const { status, stderr } = await config(["set", ...args]);
    assert.deepEqual([status, why.test(stderr), stderr.includes(KEY), onDisk()], [1, true, false, before], stderr);
  }
  assert.match(
    (await config(["set", "model.baseUrl", "https://other.invalid/v1"])).stderr,
    /apiKey was for the old address/,
  );
  assert.deepEqual([(await config(["unset", "mcp.b"])).status, (await config(["unset", "mcp.b"])).status], [0, 1]);
  assert.deepEqual([onDisk().model.apiKey, Object.keys(onDisk().mcp)], [undefined, ["a"]]);
});

test("OpenRouter's sign-in proves its verifier, takes one callback at its own path, and can be cancelled", async (t) => {
  use(await startKeyring(t));
  const site = await startOpenRouter(t, KEY);
  const dataDir = newFolder();
  const begin = async () => {
    const { child, firstLine } = startCli(t, dataDir, ["key", "login", "openrouter", "--site", site, "--no-browser"]);
    return { child, exit: once(child, "exit"), page: new URL(await firstLine()) };
  };
  const abandoned = await begin();
  abandoned.child.kill("SIGINT");
  assert.deepEqual([(await abandoned.exit)[0], (await cli(dataDir, ["key", "list"])).stdout], [130, ""]);

  const { page, exit } = await begin();
  assert.equal((await fetch(new URL("/guess?code=planted", page.searchParams.get("callback_url")))).status, 404);
  assert.match(await (await fetch(page)).text(), /close this page/);
  assert.deepEqual([(await exit)[0], (await cli(dataDir, ["key", "list"])).stdout], [0, `openrouter  ${site}\n`]);
});

test("client credentials share one token, and renew it when it expires or is refused", async (t) => {
  const [grants, revoked] = [[], new Set()];
  const origin = await startService(t, (_, body, { authorization }) => {
    if (authorization !== `Basic ${btoa(`me:${KEY}`)}`) return [401, { error: "invalid_client" }];
    grants.push(body);
    return [
      200,
      { access_token: `token-${grants.length}`, token_type: "Bearer", expires_in: grants.length === 2 ? 0 : 3600 },
    ];
  });
  const { model, requests } = await startModel(t, ({ headers }) =>
    revoked.has(headers.authorization) ? { status: 401 } : say("ok"),
  );
  const withSecret = (clientSecret) =>
    open(t, {
      model: {
        ...model,
        apiKey: { oauth: { tokenUrl: `${origin}/token`, clientId: "me", clientSecret, scope: "chat" } },
      },
    });
  const errand = await withSecret(KEY);
  await Promise.all(["a", "b", "c"].map((query) => ask(errand, query)));
  assert.deepEqual(grants, ["grant_type=client_credentials&scope=chat"]);
  revoked.add("Bearer token-1");
  await ask(errand, "d");
  await ask(errand, "e");
  assert.deepEqual(requests.map(({ headers }) => headers.authorization.at(-1)).join(""), "111123");
  assert.ok(!JSON.stringify(await errand.settings()).includes(KEY));
  assert.equal((await ask(await withSecret("wrong"), "q")).error.code, "AUTH");
});

test("an MCP sign-in is kept in the keyring for the next process, and its token is redacted", async (t) => {
  use(await startKeyring(t));
  const [token, seen] = ["made-up-token-0123456789", { pages: 0 }];
  const origin = await startService(t, ({ pathname, searchParams }, body, { authorization }, method) => {
    const endpoints = {
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
    };
    if (pathname.includes("protected-resource"))
      return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }];
    if (pathname.includes("authorization-server"))
      return [
        200,
        {
          issuer: origin,
          response_types_supported: ["code"],
          code_challenge_methods_supported: ["S256"],
          ...endpoints,
        },
      ];
    if (pathname === "/register") return [201, { client_id: "c", redirect_uris: JSON.parse(body).redirect_uris }];
    if (pathname === "/token") return [200, { access_token: token, token_type: "Bearer" }];
    if (pathname === "/authorize") {
      seen.pages++;
      return [302, {}, { location: `${searchParams.get("redirect_uri")}?code=c&state=${searchParams.get("state")}` }];
    }
    if (authorization !== `Bearer ${token}`)
      return [
        401,
        {},
        { "www-authenticate": `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"` },
      ];
    const { id, method: asked } = method === "POST" ? JSON.parse(body) : {};
    const result = {
      initialize: {
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "n", version: "1" },
      },
      "tools/list": { tools: [{ name: "whoami", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: `you are ${token}` }] },
    }[asked];
    return id === undefined
      ? [method === "POST" ? 202 : 405]
      : [200, { jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "no" } }) }];
  });
  const mcp = { notes: { url: `${origin}/mcp`, oauth: {} } };
  const { model, requests } = await startModel(t, [call(["notes__whoami", {}]), say("ok")]);
  await assert.rejects(open(t, { model, mcp }), { code: "AUTH", message: /errand key login --mcp notes/ });
  await assert.rejects(open(t, { model, mcp, onSignIn: () => Promise.reject(new Error("not now")) }), {
    code: "CANCELLED",
  });

  const { child, firstLine } = startCli(t, folderWith({ mcp }), ["key", "login", "--mcp", "notes", "--no-browser"]);
  const exit = once(child, "exit");
  await fetch(await firstLine());
  assert.equal((await exit)[0], 0);
  await ask(await open(t, { model, mcp }), "q");
  assert.deepEqual([requests[1].messages.at(-1).content, seen.pages], ["you are [redacted]", 1]);
});
