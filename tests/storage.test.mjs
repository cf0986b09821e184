// What becomes of a data folder that is old, damaged, too new, read-only or on a full disk.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { programPath } from "../scripts/lib/setup.mjs";
import { ask, cli, newFolder, open } from "./support/errand.mjs";
import { call, startModel } from "./support/model.mjs";

/** As version 0.1 wrote it. It is never written again: each later version must open it as it is. */
function oldFolder() {
  const folder = newFolder();
  cpSync(new URL("./fixtures/data-0.1", import.meta.url), folder, { recursive: true });
  return folder;
}

async function assertWhole(t, dataDir) {
  const said = async (...args) => (await cli(dataDir, args)).stdout;
  assert.match(
    (await said("catalog", "list")) + (await said("watch", "list")) + (await said("preference", "list")),
    /list\t2 offers.*Alder Rice 1kg.*target HK\$25.*42/s,
  );
  assert.equal(JSON.parse(await said("config", "show")).budget.dayUsd, 1.5);
  const { model, requests } = await startModel(t, [call(["shopping_summary", { ids: ["o1"] }])]);
  const errand = await open(t, { dataDir, model, shopping: true });
  assert.equal(
    (await errand.thread("rules")).events.find(({ result }) => result).result.picks[0].title,
    "Alder Rice 1kg",
  );
  assert.equal((await ask(errand, "花生酱", { threadId: "model", user: "u" })).result.picks[0].price.amount, "12.00");
  assert.equal(requests[0].messages.filter(({ role }) => role === "tool").length, 2);
}

test("a folder that version 0.1 wrote opens whole", (t) => assertWhole(t, oldFolder()));

test("a database that is damaged, or from a newer version, is named and left as it is", async () => {
  const USER_VERSION_AT = 60;
  const spoilers = [
    [(bytes) => bytes.fill("x", 0, 100), /not a database/],
    [(bytes) => bytes.writeUInt32BE(99, USER_VERSION_AT), /newer version/],
  ];
  const catalog = join("catalogs", readdirSync(join(oldFolder(), "catalogs"))[0]);
  const users = {
    "journal.db": ["ask", "rice"],
    [catalog]: ["ask", "rice"],
    "watches.db": ["watch", "list"],
    "preferences.db": ["preference", "list"],
  };
  for (const [name, args] of Object.entries(users)) {
    for (const [spoil, reason] of spoilers) {
      const dataDir = oldFolder();
      const bytes = readFileSync(join(dataDir, name));
      spoil(bytes);
      writeFileSync(join(dataDir, name), bytes);
      const { status, stderr } = await cli(dataDir, args);
      assert.ok(status === 1 && stderr.includes(name) && reason.test(stderr), stderr);
      assert.ok(bytes.equals(readFileSync(join(dataDir, name))), name);
    }
  }
});

const CHANGES = (list) => [
  ["ask", "rice", "--thread", "rules"],
  ["catalog", "import", list, "--name", "list"],
  ["watch", "remove", "1"],
  ["config", "set", "budget.dayUsd", "9"],
];

function newList() {
  const list = join(newFolder(), "list.csv");
  writeFileSync(list, "title,price\nKettle,5 USD\n");
  return list;
}

test("with no room on the disk, each change fails and nothing is lost", async (t) => {
  const dataDir = oldFolder();
  for (const args of CHANGES(newList())) {
    // No file may grow, which a program meets as it does a full disk.
    const limited = ["-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh", programPath("errand"), "--data-dir", dataDir];
    const { status, stderr } = spawnSync("sh", [...limited, ...args], { encoding: "utf8" });
    assert.ok(status === 1 && /STORAGE/.test(stderr), `${args}: ${stderr}`);
  }
  await assertWhole(t, dataDir);
});

test("in a read-only folder, each change fails and nothing is lost", async (t) => {
  const [dataDir, list] = [oldFolder(), newList()];
  // Nothing is read-only to root, so another user runs a copy that it can reach.
  const [program, user] = [join(dirname(list), "errand"), process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {}];
  copyFileSync(programPath("errand"), program);
  for (const folder of [dirname(dataDir), dirname(list)]) chmodSync(folder, 0o755);
  execFileSync("chmod", ["-R", "a=rX", dataDir]);
  const outcomes = CHANGES(list).map((args) =>
    spawnSync(program, ["--data-dir", dataDir, ...args], { encoding: "utf8", ...user }),
  );
  execFileSync("chmod", ["-R", "u+w", dataDir]);
  for (const { status, stderr } of outcomes)
    assert.ok(status === 1 && /STORAGE/.test(stderr) && stderr.includes(dataDir), stderr);
  await assertWhole(t, dataDir);
});

test("short runs beside a process that stays open do not grow the write-ahead log", async (t) => {
  const dataDir = newFolder();
  await open(t, { dataDir, shopping: true });
  const sizes = [];
  for (let run = 0; run < 12; run++) {
    await cli(dataDir, ["ask", "kettle"]);
    sizes.push(statSync(join(dataDir, "journal.db-wal")).size);
  }
  assert.ok(sizes.at(-1) < 2 * sizes[1], String(sizes));
});
