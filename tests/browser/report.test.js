// Drives the report that `tests/e2e/reports.rs` has made, in Chromium.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const names = ["chromium", "chromium-browser", "google-chrome"];
const found = names.flatMap((name) => process.env.PATH.split(":").map((folder) => `${folder}/${name}`)).find(existsSync);

test("the report", async (t) => {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? found, args: ["--disable-gpu", "--disable-quic"] });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true });
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => troubles.push(dialog.message()));
  page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
  await page.goto(pathToFileURL(process.env.REPORT).href);
  const card = (title) => page.locator(".card", { has: page.getByRole("heading", { name: title }) }).first();
  const open = (section) => page.getByRole("link", { name: section, exact: true }).press("Enter");

  await t.test("answers on its first screen", async () => {
    assert.deepEqual(await page.locator("#subject option").allTextContents(), ["(study)", "bank", "<b>&two"]);
    await page.selectOption("#subject", "bank");
    await card("Survivors").waitFor();
    for (const title of ["Score", "Tests against properties", "Cheapest set", "Best operators"]) {
      const { y, height } = await card(title).boundingBox();
      assert.ok(y + height <= 720, title);
    }
    assert.match(await card("Tests against properties").innerText(), /only properties: 4/);
  });

  await t.test("leads from a survivor to its diff", async () => {
    await card("Survivors").getByRole("searchbox").fill("amount >= DAILY");
    await card("Survivors").getByRole("link").click();
    const panel = page.locator(".mutant:focus");
    assert.deepEqual([await panel.locator("del").innerText(), await panel.locator("ins").innerText()], [">", ">="]);
  });

  await t.test("shows the source as text, with killers and counterexamples, by keyboard", async () => {
    assert.match(await page.locator(".line").nth(2).innerText(), /<\/script><img src=x onerror=alert\(1\)> \/\*part\*\//);
    await page.keyboard.press("n");
    assert.match(await page.locator(":focus").innerText(), /alive/);
    await page.locator(".line", { hasText: "unlock();" }).first().getByRole("button").press("Enter");
    assert.match(await page.locator(".mutants").last().innerText(), /Killed by paths\/unlock-follows-lock[^]*← call lock \(p\)/);
  });

  await t.test("draws the matrix", async () => {
    await open("Matrix");
    const isPainted = (canvas) => canvas.getContext("2d").getImageData(0, 0, 1, 1).data[3] > 0;
    assert.ok(await page.locator("canvas").evaluate(isPainted));
    assert.match(await card("each pattern type").innerText(), /response/);
    assert.equal(await page.locator("main svg").count(), 2);
  });

  await t.test("sorts tables by their values", async () => {
    await open("Tables");
    await page.getByLabel("Table").selectOption("Detectors");
    await page.getByRole("button", { name: "kills" }).click();
    const kills = (await page.locator("tbody td:nth-child(4)").allTextContents()).map(Number);
    assert.deepEqual(kills, [...kills].sort((a, b) => a - b));
    assert.ok(kills.length === 6 && kills[5] >= 10);
  });

  await t.test("follows dark mode", async () => {
    const paper = () => page.locator("body").evaluate((body) => body.computedStyleMap().get("background-color").toString());
    const light = await paper();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await paper(), light);
    await page.getByRole("button", { name: "Light or dark" }).click();
    assert.equal(await paper(), light);
  });

  assert.deepEqual(troubles, []);
});
