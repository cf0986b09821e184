// A tool loop in each wire format, against a real llama-server.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { after, test } from "node:test";
import { ask, newFolder, open } from "../support/errand.mjs";
import { onlyGrows } from "../support/formats.mjs";
import { define } from "../support/tools.mjs";
import { listen, startLlama } from "./server.mjs";

const port = await startLlama(after, "--reasoning", "off");

/** Passes requests on as they are, and keeps them. */
async function startRecorder(t) {
  const requests = [];
  const recorder = http.createServer(async (req, res) => {
    const text = Buffer.concat(await req.toArray()).toString();
    requests.push({ ...JSON.parse(text), text });
    const { method, url: path, headers } = req;
    const [reply] = await once(
      http.request({ host: "127.0.0.1", port, method, path, headers, agent: false }).end(text),
      "response",
    );
    reply.pipe(res.writeHead(reply.statusCode, reply.headers));
  });
  t.after(() => recorder.close().closeAllConnections());
  return { requests, baseUrl: `http://127.0.0.1:${await listen(recorder)}/v1` };
}

const tools = [
  define("stock", ({ key }) => ({ item: key, count: 731 }), {
    description: "How many of an item we have. key is the item.",
  }),
];
const system = "You know stock only through the stock tool. Call it first, then answer in one short sentence.";

for (const api of ["chat", "responses", "messages"]) {
  test(`${api}: a tool loop, a restart and each change of tier leave the prefix as it was`, async (t) => {
    const { requests, baseUrl } = await startRecorder(t);
    const options = (price, dataDir) => {
      // A call of a tool is so short that what it leaves of a budget would pay for no answer at the same price.
      const lite = { name: "m", price: { input: 0, output: 1 } };
      const model = { provider: "llama.cpp", baseUrl, name: "m", api, price, lite, profile: { maxOutputTokens: 100 } };
      return { dataDir, system, tools, budget: { dayUsd: 99 }, model };
    };
    const question = "How many kettles do we have?";
    // At a temperature of 0 the first reply is the same each time, so its length says which budget leads to which tier.
    const trial = await ask(await open(t, options(undefined, newFolder())), question);
    assert.ok(/731/.test(trial.result?.text) && onlyGrows(requests), JSON.stringify(trial.events.at(-1)));
    const firstTokens = trial.ofType("step")[0].usage.outputTokens;

    for (const [tier, share] of [
      ["lite", 0.6],
      ["minimal", 0.82],
    ]) {
      requests.length = 0;
      const [dataDir, price] = [newFolder(), { input: 0, output: 1000 }];
      const errand = await open(t, options(price, dataDir));
      const first = await ask(errand, question, { threadId: "t", budget: { taskUsd: firstTokens / 1000 / share } });
      await errand.close();
      assert.deepEqual([first.ofType("tier_changed")[0].tier, first.ofType("tool_result")[0].isError], [tier, false]);
      assert.match(first.result.text, /731/);
      assert.deepEqual(
        requests.slice(0, 2).map((it) => it.chat_template_kwargs?.enable_thinking),
        [undefined, false],
      );

      const second = await ask(await open(t, options(price, dataDir)), "Say that number again.", { threadId: "t" });
      assert.match(second.result.text, /731/);
      assert.ok(requests.length >= 3 && onlyGrows(requests));
      const steps = [...first.ofType("step"), ...second.ofType("step")];
      assert.ok(steps.every(({ estimated }) => !estimated));
      t.diagnostic(
        `${tier}: cached/input→output ${steps.map(({ usage }) => `${usage.cachedTokens}/${usage.inputTokens}→${usage.outputTokens}`).join(", ")}`,
      );
    }

    const cut = await ask(
      await open(t, options({ input: 0, output: 1000 }, newFolder())),
      "Count from 1 to 99, with no tool.",
      { budget: { taskUsd: 0.016 } },
    );
    assert.deepEqual([cut.result?.reason, cut.result.costUsd, cut.ofType("tool_call")], ["budget", 0.016, []]);
  });
}
