// Each kind of price list, through `errand catalog import`.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { cli, newFolder } from "./support/errand.mjs";
import { workbook } from "./support/workbook.mjs";

const fixture = (name) => new URL(`fixtures/lists/${name}`, import.meta.url).pathname;

async function offersIn(file, query, ...flags) {
  const dataDir = newFolder();
  const path = typeof file === "string" ? file : join(dataDir, "list");
  if (path !== file) writeFileSync(path, file);
  const { status, stderr } = await cli(dataDir, ["catalog", "import", path, ...flags]);
  if (status !== 0) return stderr;
  const { picks } = JSON.parse((await cli(dataDir, ["ask", `cheapest ${query}`, "--ship-to", "DE", "--json"])).stdout);
  return picks.map(
    ({ title, price, stock, total }) =>
      `${title}: ${price.amount} ${price.currency} ${stock}${total.amount === price.amount ? "" : ` → ${total.amount}`}`,
  );
}

test("a Merchant feed in XML gives its own prices and its shipping", async () => {
  const expected = ["Glass Kettle: 18.00 EUR in_stock → 22.95", "Steel & Oak Kettle: 2349.00 EUR out_of_stock"];
  assert.deepEqual(await offersIn(fixture("merchant.xml"), "kettle"), expected);
  assert.match(await offersIn(Buffer.from("<rss><channel><item><title>A</title>"), "kettle"), /cut short/);
});

test("a Shopify export's variants take their product's words", async () => {
  assert.deepEqual(await offersIn(fixture("shopify.csv"), "kettle", "--currency", "EUR"), [
    "Tessolo Glass Kettle - Small: 18.00 EUR in_stock",
    "Tessolo Tin Kettle: 21.50 EUR unknown",
    "Tessolo Glass Kettle - Large: 24.00 EUR out_of_stock",
  ]);
});

test("a WooCommerce export's variations take their parent's, and an ended sale is over", async () => {
  assert.deepEqual(await offersIn(fixture("woocommerce.csv"), "Tessolo kettle", "--currency", "EUR"), [
    "Tessolo Glass Kettle - Small: 15.99 EUR in_stock",
    "Tessolo Tin Kettle: 139.99 EUR in_stock",
    "Tessolo Glass Kettle - Large: 24.00 EUR out_of_stock",
  ]);
});

test("a sheet is read by its English or Chinese headings, as CSV, gzip or xlsx", async () => {
  const expected = ["玻璃水壶: 1.125 EUR unknown", "钢水壶: 19.90 EUR unknown"];
  const text = "我的清单\n\n商品名称;原价;现价（€）\n玻璃水壶;30;1,125\n;;\n钢水壶;40;19,9\n合计;70;21\n";
  const sheet = workbook([
    ["My list"],
    [],
    ["Product Name", "PRICE"],
    ["玻璃水壶", 1.125],
    ["钢水壶", 19.900000000000002],
  ]);
  for (const file of [Buffer.from(text), gzipSync(text), sheet])
    assert.deepEqual(await offersIn(file, "水壶"), expected);
});

test("what is in doubt is named, and an option settles it", async () => {
  const western = Buffer.from("name,price\nCafé Kettle,5 EUR\n", "latin1");
  assert.match(await offersIn(western, "kettle"), /Line 2 is not UTF-8.*--encoding windows-1252/);
  assert.deepEqual(await offersIn(western, "kettle", "--encoding", "windows-1252"), ["Café Kettle: 5.00 EUR unknown"]);
  const doubtful = Buffer.from("name,price\nKettle,2.349 €\n");
  assert.match(await offersIn(doubtful, "kettle"), /three decimals or be in the thousands/);
  assert.deepEqual(await offersIn(doubtful, "kettle", "--decimal", "comma"), ["Kettle: 2349.00 EUR unknown"]);
  assert.match(
    await offersIn(Buffer.from("name,Price (USD),Price (EUR)\nKettle,1,2\n"), "kettle"),
    /Two columns could be the price/,
  );
  assert.match(
    await offersIn(Buffer.from("name,Price (cents)\nKettle,100\n"), "kettle"),
    /may not be the price of one item/,
  );
  assert.match(await offersIn(Buffer.from("name,price,notes\nKettle,1,299.00\n"), "kettle"), /may be 1 or 1,299\.00/);
  assert.match(
    await offersIn(Buffer.from('name,price,notes\nKettle,1,"Classic\nMug,2,lid 12"\n'), "kettle"),
    /never closed/,
  );
  const sections = Buffer.from("name,Price (EUR)\nTin Kettle,5\nPrice (GBP),name\n900,Oak Kettle\n");
  assert.match((await offersIn(sections, "kettle"))[1], /^Oak Kettle: 900\.00 GBP/);
  assert.match(await offersIn(gzipSync(`name,price\n"${"a".repeat(20 << 20)}`), "kettle"), /a row is over 16 MB/);
});

test("in XML as in CSV, the price outranks the list price and the cost", async () => {
  const item = "<item><title>Kettle</title><cost>5 EUR</cost><rrp>60 EUR</rrp><price>45 EUR</price></item>";
  assert.match((await offersIn(Buffer.from(`<rss>${item}</rss>`), "kettle"))[0], /^Kettle: 45.00 EUR/);
});

test("two plain lists whose files share a name do not replace each other", async () => {
  const dataDir = newFolder();
  const importing = (name) => {
    const path = join(newFolder(), name);
    writeFileSync(path, gzipSync("title,price\nKettle,5 EUR"));
    return cli(dataDir, ["catalog", "import", path]);
  };
  for (const name of ["shop.de.csv.gz", "shop.fr.csv.gz"]) assert.equal((await importing(name)).status, 0);
  assert.match((await importing("shop.de.csv.gz")).stderr, /"shop.de" came from .* another name/);
});
