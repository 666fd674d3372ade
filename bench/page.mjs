// Works a page with the mouse and the keys, and times each action: from the browser's event until
// the next frame has been painted. page.py runs it: node page.mjs PAGE.html BROWSER
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch } from "../tests/page/launch.js";

const ROUNDS = 5;
const [path, name] = process.argv.slice(2);
const browser = await launch(name);
const page = await browser.newPage();

/**
 * @param {string} type The event that makes the page act.
 * @param {() => Promise<unknown>} act
 * @returns {Promise<number>} In milliseconds.
 */
async function timed(type, act) {
  await page.evaluate((wanted) => {
    const before = location.hash;
    window.timing = new Promise((done, fail) => {
      const listener = () => {
        const start = performance.now();
        const finish = () =>
          location.hash === before ? fail(new Error("nothing changed")) : done(performance.now() - start);
        // The page paints in a frame's callback, and a message is handled after that frame.
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = finish;
        requestAnimationFrame(() => port2.postMessage(null));
      };
      addEventListener(wanted, listener, { capture: true, once: true });
    });
  }, type);
  await act();
  return page.evaluate(() => window.timing);
}

/**
 * @param {string} selector
 * @param {number} part Of its width.
 * @param {number} y
 * @returns {Promise<[number, number]>}
 */
async function pointIn(selector, part, y) {
  const box = await page.$eval(selector, (found) => found.getBoundingClientRect().toJSON());
  return [Math.round(box.x + box.width * part), Math.round(box.y + y)];
}

/** @param {number} round */
async function chooseSpan(round) {
  await page.mouse.move(...(await pointIn("#overview", 0.25 + round / 100, 35)));
  await page.mouse.down();
  await page.mouse.move(...(await pointIn("#overview", 0.98, 35)));
  return timed("pointerup", () => page.mouse.up());
}

/** @type {(type: string, ...at: Parameters<typeof pointIn>) => Promise<number>} */
async function clickAt(type, selector, part, y) {
  const at = await pointIn(selector, part, y);
  await page.mouse.move(...at);
  return timed(type, () => page.mouse.click(...at));
}

/** @param {string} text Its last letter is the one that is timed. */
async function search(text) {
  await page.keyboard.press("/");
  await page.$eval("#search", (field, start) => (field.value = start), text.slice(0, -1));
  return timed("input", () => page.keyboard.type(text.slice(-1)));
}

/** @type {[title: string, link: string, act: (round: number) => Promise<number>][]} */
const ACTIONS = [
  ["Filter: most of the time", "", chooseSpan],
  ["Filter: one of two threads", "", (round) => clickAt("pointerup", "#lanes", 0.06, 33 + 22 * (round % 2))],
  ["Filter, when inverted", "view=inverted", chooseSpan],
  ["Zoom", "", (round) => clickAt("click", "#flame", 0.02, 20 * (5 + round) + 10)],
  ["Search", "", (round) => search(`room_${round + 1}`)],
  ["Search by expression", "regex=on", (round) => search(`(.*_)*1${round}`)],
];

const started = performance.now();
await page.goto(pathToFileURL(path).href);
await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
const opening = performance.now() - started;
const facts = await page.$eval("#facts", (found) => found.children[1].textContent);
console.log(`\n${await browser.version()}: ${facts} in ${(statSync(path).size / 1e6).toFixed(1)} MB`);
console.log(`\n| Action | Median | Slowest of ${ROUNDS} |\n|---|---|---|`);
console.log(`| Open | ${opening.toFixed(0)} ms | |`);
for (const [title, link, act] of ACTIONS) {
  await page.evaluate((hash) => {
    location.hash = hash;
    return new Promise((done) => setTimeout(() => requestAnimationFrame(() => setTimeout(done)), 100));
  }, link);
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await act(round));
  times.sort((a, b) => a - b);
  console.log(`| ${title} | ${times[ROUNDS >> 1].toFixed(0)} ms | ${times.at(-1).toFixed(0)} ms |`);
}
await browser.close();
