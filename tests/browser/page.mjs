// Opens the UI in Chromium, and checks each screen as it is reached.
import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { findProgram } from "../../scripts/lib/system.mjs";

export async function openPage(t, url, { locale, colorScheme, width }) {
  const executablePath = process.env.CHROMIUM ?? findProgram("chromium");
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-background-networking", "--disable-quic"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage({
    locale,
    colorScheme,
    reducedMotion: "reduce",
    viewport: { width, height: 800 },
  });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  await page.goto(String(url));

  /** Waits for `selector`. With SCREENSHOTS set to a folder, the screen is also saved there. */
  const see = async (name, selector, hasText) => {
    await page.locator(selector, { hasText }).first().waitFor();
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.${locale}-${colorScheme}-${width}.png`) });
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const overflows = await page.evaluate(() =>
      [...document.querySelectorAll("html, dialog, .conversation, .rows, .live")]
        .filter((it) => it.scrollWidth > it.clientWidth)
        .map((it) => it.className),
    );
    const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`));
    assert.deepEqual({ name, faults, found, overflows }, { name, faults: [], found: [], overflows: [] });
  };
  /** In a narrow window the side bar is behind a button. */
  const side = async (selector) => {
    if (!(await page.isVisible(".sidebar"))) await page.click("button.menu");
    await page.click(`.sidebar ${selector}`);
  };
  const ask = async (query) => {
    await page.fill(".composer textarea", query);
    await page.keyboard.press("Enter");
  };
  return { page, see, side, ask };
}
