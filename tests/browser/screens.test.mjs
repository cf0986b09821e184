// Walks through every screen that `errand serve` and `errand.inspect()` show.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ask, folderWith, newFolder, open, startCli } from "../support/errand.mjs";
import { newModelFile, startHub } from "../support/hub.mjs";
import { startKeyring } from "../support/keyring.mjs";
import { call, forever, say, startModel, using } from "../support/model.mjs";
import { startOpenRouter } from "../support/openrouter.mjs";
import { ORDER, quotingServer } from "../support/planted.mjs";
import { serve } from "../support/serve.mjs";
import { openPage } from "./page.mjs";

const KEY = "made-up-key-0123456789";
const LOOKS = [
  { locale: "en-GB", colorScheme: "light", width: 1240 },
  { locale: "zh-TW", colorScheme: "dark", width: 480 },
  ...(process.env.SCREENSHOTS
    ? [
        { locale: "zh-CN", colorScheme: "light", width: 1240 },
        { locale: "en-US", colorScheme: "dark", width: 900 },
      ]
    : []),
];

const drop = (page, type, name, text) =>
  page.evaluate(
    ([type, name, text]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      window.dispatchEvent(new DragEvent(type, { dataTransfer, cancelable: true }));
    },
    [type, name, text],
  );

for (const look of LOOKS) {
  const title = Object.values(look).join(" ");
  const kettle = { en: "cheapest kettle", zh: "最便宜的水壶" }[look.locale.slice(0, 2)];

  test(`first run, answers, price lists and settings: ${title}`, async (t) => {
    const { model } = await startModel(t, ({ headers }) =>
      headers.authorization === `Bearer ${KEY}` ? say("OK") : { status: 401 },
    );
    const hub = await startHub(t, { "tiny-Q4_K_M.gguf": newModelFile() });
    const { url } = await serve(t, newFolder(), { ...(await startKeyring(t)), ...hub.env, TMPDIR: newFolder() });
    const { page, see, side, ask } = await openPage(t, url, look);
    await see("welcome", ".examples");
    await page.click(".set-up");
    await page.selectOption("[name=country]", "GB");
    await see("setup-place", ".setup");
    await page.click("[name=next]");
    await see("setup-shops", ".shop");
    await page.click("[name=next]");
    await see("setup-model", ".modes");
    await page.click(".setup [type=submit]");
    await page.waitForSelector("dialog", { state: "detached" });

    await page.fill(".composer textarea", kettle);
    await page.dispatchEvent(".composer textarea", "keydown", { key: "Enter", isComposing: true });
    assert.equal(await page.inputValue(".composer textarea"), kettle);
    await ask(kettle);
    await page.click(".card summary");
    await see("answer", ".total", "£");
    await page.click(".compare");
    await see("comparison", "table");
    await page.keyboard.press("Escape");

    const list = (price) => `title,price,seller\nAlder Rice 1kg,${price},Larkmoor\n,5,Larkmoor\n`;
    await drop(page, "dragover", "rice.csv", "");
    await see("drop", ".drop");
    await drop(page, "drop", "rice.csv", list(30));
    await see("import-doubt", ".import .caution");
    await page.selectOption("[name=currency]", "GBP");
    await page.click(".import [type=submit]");
    await page.click(".import .primary");
    await drop(page, "drop", "empty.csv", "");
    await see("import-failed", ".import .problem");
    await page.keyboard.press("Escape");

    await side("[name=watches]");
    await see("watches-empty", "dialog .hint");
    await page.fill("[name=subject]", "Alder Rice");
    await page.fill("[name=target]", "26");
    await page.keyboard.press("Enter");
    await page.waitForSelector(".watch");
    await drop(page, "drop", "rice.csv", list("25 GBP"));
    await page.check("[name=replace]");
    await page.click(".import [type=submit]");
    await page.click(".import .primary");
    await page.click("[name=check]");
    await see("watches", ".watch:has(svg)", "Alder");
    await page.keyboard.press("Escape");

    await side("[name=settings]");
    await page.locator(".list").scrollIntoViewIfNeeded();
    await see("settings-shops", ".list", "rice");
    await page.click("[name=keys]");
    await see("keys-empty", ".page:not(:has(.progress))");
    await page.click("[name=model]");
    await page.check("[value=local]");
    await page.fill("[name=source]", "maker/tiny");
    await page.click(".install");
    await see("model-local", ".plan");
    await page.check("[value=provider]");
    await page.fill("[name=baseUrl]", model.baseUrl);
    await page.fill("[name=name]", model.name);
    await page.click("[name=check]");
    await see("model-refused", "dialog .problem b");
    await page.selectOption("select:has([value=paste])", "paste");
    await page.fill("[name=key]", KEY);
    await page.click("[name=check]");
    await see("model-works", "dialog .success:not(:empty)");
    await page.click("dialog [type=submit]");
    await page.waitForSelector("dialog", { state: "detached" });

    await side("[name=settings]");
    await page.click("[name=mcp]");
    await page.fill("[name=name]", "notes");
    await page.fill("[name=place]", "no-such-program");
    await page.click("dialog [type=submit]");
    await see("mcp-failed", "dialog .problem");
    await page.fill("[name=place]", "node");
    await page.fill("[name=args]", "tests/fixtures/mcp-server.mjs\nmodern");
    await page.click("dialog [type=submit]");
    await see("mcp", ".server .in_stock", "6");
    await page.click("[name=keys]");
    await page.click("[name=replace]");
    await see("keys", ".key .in_stock");
    await page.click("[name=you]");
    await see("settings-you", "[name=country]");
    assert.ok(!(await page.content()).includes(KEY));
  });

  test(`waiting, asking, failing, falling back and inspecting: ${title}`, async (t) => {
    const costing = (tokens, reply) => using({ prompt_tokens: 900, completion_tokens: tokens }, reply);
    const { model } = await startModel(t, [
      say(forever),
      { status: 503 },
      costing(40, call(["ask_user", { question: "For home or travel?", options: ["Home", "Travel"] }])),
      costing(260, call(["item_search", { query: "kettle" }], ["no_such_tool", {}])),
      costing(10, call(["notes__save", { text: "Look at kettles" }])),
      costing(180, call(["item_search", { query: "travel kettle" }])),
      { status: 401, body: { error: { message: "Incorrect API key provided." } } },
    ]);
    const mcp = { notes: quotingServer({ QUOTE: `Saved. ${ORDER}.` }) };
    const dataDir = folderWith({ model: { ...model, price: { input: 0, output: 1000 } }, mcp, queue: { normal: 1 } });
    const { child, firstLine } = startCli(t, dataDir, ["serve"]);
    const { page, see, side, ask } = await openPage(t, await firstLine(), look);
    const inspect = async (name) => {
      if (!(await page.isVisible(".inspector"))) await page.click("[name=inspector]");
      await page.click(`.inspector [name=${name}]`);
    };
    await inspect("timeline");
    await see("inspector-empty", ".inspector > .hint");
    await page.keyboard.press("Escape");
    await ask("a tent");
    await page.waitForSelector(".turn:not(.slow) .progress");
    await side(".new");
    await ask(kettle);
    await see("queued", ".progress", "1");
    await inspect("live");
    await see("inspector-live", ".live", "node");
    await page.click(".live [name=cancel] >> nth=0");
    await page.click(".inspector header > button:last-child");

    await see("question", ".question");
    await page.reload();
    await page.press(".question .options button >> nth=0", "Enter");
    await see("approval", ".approval");
    assert.equal(await page.evaluate(() => document.activeElement.tagName), "TEXTAREA");
    await page.click("[name=allow]");
    await see("fallback", ".turn:has([data-tier=fallback]) .card");
    await inspect("timeline");
    await see("inspector-timeline", "[data-type=done]");
    await page.selectOption(".filters select", "guards");
    assert.equal(await page.locator("[data-type=step]").count(), 0);
    await page.selectOption(".filters select", "steps");
    await page.click("[data-type=step] > button >> nth=1");
    await see("inspector-sent", ".detail pre", '{\\"answer\\":\\"Home\\"}');
    await inspect("settings");
    await see("inspector-settings", ".in-force", "[redacted]");
    await page.keyboard.press("Escape");

    await side("[title='a tent']");
    await see("stopped", "[data-code=CANCELLED]");
    await page.click(".failure button");
    await see("failure", "[data-code=AUTH] [name=mend]");
    await page.click("main .bar .icon:not(.menu) >> nth=2");
    await see("delete", "dialog");
    await page.keyboard.press("Escape");
    await side(".today");
    await see("settings-spending", ".day");
    await page.keyboard.press("Escape");
    child.kill("SIGKILL");
    await see("disconnected", "main > .problem");
  });

  test(`signing in, and a host's inspector: ${title}`, async (t) => {
    const baseUrl = `${await startOpenRouter(t, KEY)}/api/v1`;
    const { url, command } = await serve(
      t,
      folderWith({ model: { provider: "openrouter", baseUrl, name: "maker/model" } }),
      await startKeyring(t),
    );
    const { page, see, side } = await openPage(t, url, look);
    await side(".model");
    await page.check("[name=mode][value=openrouter]");
    await page.click("[name=signIn]");
    await see("model-signed-in", ".line .success:not(:empty)");
    await page.click("dialog [type=submit]");
    await page.waitForSelector("dialog", { state: "detached" });
    assert.deepEqual((await command({ type: "settings" })).model.apiKey, { keyring: "openrouter" });

    const { model } = await startModel(t, [
      call(["fork", { tasks: ["kettle", "tent"] }]),
      ...Array(6).fill(say("None of them will do.")),
    ]);
    const errand = await open(t, { model, shopping: true });
    await ask(errand, "a kettle and a tent", { user: "first" });
    await page.goto(await errand.inspect());
    await see("host-inspector", "[data-in-subtask]");
    const download = page.waitForEvent("download");
    await page.click(".inspector .bar .icon");
    assert.match(readFileSync(await (await download).path(), "utf8"), /# Incident report.*a kettle and a tent/s);
  });
}
