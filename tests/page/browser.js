// Opens pages in a browser, and reads and works them as a user does.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { folder } from "./commands.js";
import { launch } from "./launch.js";

const browser = await launch();
const problems = [];

/** One tab serves all tests, since a new one costs more than most of them. */
export const page = await browser.newPage();
page.setDefaultTimeout(120000);
page.on("console", (message) => problems.push(`console: ${message.text()}`));
page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
page.on("dialog", (dialog) => problems.push("a dialog opened") && dialog.dismiss());
page.on("request", (request) => {
  if (!/^(file:.*\.html|data:)/.test(request.url())) problems.push(`request: ${request.url()}`);
});
await page.evaluateOnNewDocument(() => {
  // Notes the text that each canvas shows, and where in it.
  const { fillText } = CanvasRenderingContext2D.prototype;
  const { set } = Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, "width");
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    this.canvas.drawn.push({ text, x, y: y + this.getTransform().f });
    fillText.call(this, text, x, y);
  };
  Object.defineProperty(HTMLCanvasElement.prototype, "width", {
    set(width) {
      this.drawn = [];
      set.call(this, width);
    },
  });
});

afterEach(() => assert.deepEqual(problems.splice(0), []));
after(() => browser.close());

export function painted() {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}

let visits = 0;

export async function open(name, fragment = "", width = 1400) {
  if (page.viewport().width !== width) await page.setViewport({ width, height: 900 });
  await page.goto(`${pathToFileURL(join(folder, name))}?${visits++}#${fragment}`);
  await painted();
}

export function fragment() {
  return page.evaluate(() => location.hash.slice(1));
}

export function back() {
  return page.evaluate(
    () =>
      new Promise((done) => {
        addEventListener("popstate", () => done(), { once: true });
        history.back();
      }),
  );
}

export async function text(selector) {
  return (await page.$eval(selector, (found) => found.innerText)).replace(/\s+/g, " ").trim();
}

export function shownCommand(within = "#command") {
  return page.evaluate((id) => document.querySelector(`${id} .command code`)?.textContent, within);
}

export function boxOf(selector) {
  return page.$eval(selector, (found) => found.getBoundingClientRect().toJSON());
}

export async function click(selector) {
  const [x, y] = await page.$eval(selector, (found) => {
    found.scrollIntoView({ block: "nearest" });
    const { left, top, width, height } = found.getBoundingClientRect();
    return [left + width / 2, top + height / 2];
  });
  await page.mouse.click(x, y);
}

export async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Sets a field or a menu all at once, as by pasting. */
export function fill(selector, value) {
  const set = (field, given) => {
    field.value = given;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  return page.$eval(selector, set, value);
}

export async function drag([fromX, fromY], [toX, toY]) {
  await page.mouse.move(Math.round(fromX), Math.round(fromY));
  await page.mouse.down();
  await page.mouse.move(Math.round(toX), Math.round(toY));
  await page.mouse.up();
}

/** The texts of a table's cells. The last is the function's whole name. */
export function rows(table = "#functions") {
  return page.$$eval(`${table} tbody tr`, (all) =>
    all.map((row) =>
      [...row.cells].map((cell) => (cell.querySelector(".name") ? cell.title : cell.textContent)),
    ),
  );
}

export async function names() {
  return (await rows()).map((row) => row.at(-1));
}

/** The texts that are in view on a canvas, as rows of that height, each from left to right. */
export async function drawn(selector, rowHeight) {
  await painted();
  const { texts, height } = await page.$eval(`${selector} canvas`, (canvas) => ({
    texts: canvas.drawn,
    height: canvas.clientHeight,
  }));
  const found = [];
  for (const one of texts.filter(({ y }) => y >= 0 && y < height).sort((a, b) => a.x - b.x))
    (found[Math.floor(one.y / rowHeight)] ??= []).push(one);
  return found.filter(Boolean);
}

export async function frameLabels() {
  return (await drawn("#flame", 20)).map((row) => row.map((label) => label.text));
}

/** The lanes in view: name, detail and total as they are drawn, and the labels along the bar. */
export async function lanes() {
  const found = await drawn("#lanes", 22);
  const { width } = await boxOf("#lane-tools");
  return found.map((row) => {
    const [first, ...rest] = row.filter(({ x }) => x < width);
    const total =
      rest.length && /^\d[\d.,]*( \S+)?$/.test(rest.at(-1).text) && rest.at(-1).x > width - 80;
    return {
      name: first.text,
      total: total ? rest.pop().text : "0",
      detail: rest[0]?.text ?? "",
      labels: row.filter(({ x }) => x >= width).map((label) => label.text),
      y: first.y,
    };
  });
}

async function point(selector, xOf, y) {
  await painted();
  const box = await boxOf(`${selector} canvas`);
  const at = [Math.round(box.x + xOf(box.width)), Math.round(box.y + y)];
  // Firefox reports no move to where the pointer is already.
  await page.mouse.move(at[0], at[1] + 1);
  await page.mouse.move(...at);
  return { tooltip: () => text("#tooltip"), click: () => page.mouse.click(...at) };
}

/** Moves the pointer to a part of the graph's width, in one of its rows. */
export const frameAt = (part, depth) => point("#flame", (width) => width * part, depth * 20 + 10);
export const tooltipAt = async (part, depth) => (await frameAt(part, depth)).tooltip();

/** Moves the pointer to a lane's name, or else to a part of the time in view. */
export async function laneAt({ y }, part) {
  const left = (await boxOf("#lane-tools")).width;
  return point(
    "#lanes",
    (width) => (part === undefined ? 100 : left + (width - 6 - left) * part),
    y,
  );
}

/** Drags over a part of the whole run. */
export async function chooseSpan(from, to) {
  await painted();
  const [tools, overview] = [await boxOf("#lane-tools"), await boxOf("#lanes canvas")];
  const at = (part) => [tools.width + 1 + (overview.width - 7 - tools.width) * part, tools.y + 35];
  await drag(at(from), at(to));
}
