// Draws pages with the built command, and opens them in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const root = resolve(import.meta.dirname, "../..");
export const folder = mkdtempSync(join(tmpdir(), "perfline-page-"));

export function run(program, ...words) {
  const env = { ...process.env, HOME: folder };
  return execFileSync(program, words, {
    cwd: folder,
    env,
    stdio: "pipe",
    timeout: 60000,
  }).toString();
}

export function perfline(...words) {
  return run(resolve(process.env.PERFLINE ?? join(root, "build/perfline")), ...words);
}

export function writeFolded(name, stacks) {
  const lines = Object.entries(stacks).map(([stack, count]) => `${stack} ${count}\n`);
  writeFileSync(join(folder, name), lines.join(""));
  return name;
}

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? run("sh", "-c", "command -v chromium").trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
const context = await browser.newContext({
  viewport: { width: 1400, height: 900 },
  reducedMotion: "reduce",
});
const problems = [];
context.on("console", (message) => problems.push(`console: ${message.text()}`));
context.on("weberror", (error) => problems.push(error.error().stack));
context.on("dialog", (dialog) => problems.push("a dialog opened") && dialog.dismiss());
context.on("request", (request) => {
  if (!request.isNavigationRequest()) problems.push(`request: ${request.url()}`);
});

afterEach(async () => {
  for (const page of context.pages()) await page.close();
  assert.deepEqual(problems.splice(0), []);
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export async function painted(page) {
  await page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

export async function open(name, fragment = "") {
  const page = await context.newPage();
  await page.goto(`${pathToFileURL(join(folder, name))}#${fragment}`);
  await painted(page);
  return page;
}

export async function text(page, selector) {
  return (await page.innerText(selector)).replace(/\s+/g, " ").trim();
}

/** The texts of a table's cells, with names apart from their objects. */
export function rows(page, table = "#functions") {
  return page.$$eval(`${table} tbody tr`, (all) =>
    all.map((row) =>
      [...row.cells].map((cell) => (cell.querySelector("small") ? cell.title : cell.textContent)),
    ),
  );
}

export async function names(page) {
  return (await rows(page)).map((row) => row.at(-1));
}

/** Moves the pointer to a part of the width of a canvas, in one of its rows. */
async function point(page, selector, part, y) {
  await painted(page);
  const box = await page.locator(`${selector} canvas`).boundingBox();
  const at = [box.x + box.width * part, box.y + y];
  await page.mouse.move(...at);
  return { tooltip: () => text(page, "#tooltip"), click: () => page.mouse.click(...at) };
}

export const frameAt = (page, part, depth) => point(page, "#flame", part, depth * 20 + 10);
export const laneAt = (page, part, row) => point(page, "#lanes", part, row * 22 + 11);
