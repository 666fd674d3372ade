// Links, the history, the keyboard's focus and the panes.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  back,
  boxOf,
  click,
  drag,
  fill,
  fragment,
  frameAt,
  frameLabels,
  open,
  page,
  press,
  text,
} from "./browser.js";
import { drawFolded } from "./commands.js";

const chain = Array.from({ length: 120 }, (_, depth) => `level${depth}`).join(";");
const callees = Array.from({ length: 25 }, (_, index) => [
  `main;one;a${index}`,
  `main;two;b${index}`,
]);
const stacks = {
  [`main;${chain}`]: 400,
  ...Object.fromEntries(callees.flat().map((stack) => [stack, 4])),
};
const sample = drawFolded("tree", stacks);

const focused = () => page.evaluate(() => document.activeElement.closest("[id]")?.id);

test("a link to a deep zoom shows its frame, also in a page that was made again", async () => {
  await open(sample, "search=level110");
  await press("]", "Enter", "d");
  const link = (await fragment()).replace(/&(search|match)=[^&]*/g, "");
  const heavier = Object.fromEntries(
    Array.from({ length: 50 }, (_, n) => [`new${n};level${n}`, 9000]),
  );
  for (const name of [sample, drawFolded("again", { ...heavier, ...stacks })]) {
    await open(name, link);
    assert.equal(await text("#chips"), "level110");
    assert.match(await text("#details"), /^level110 /);
    assert.ok((await frameLabels()).some(([label]) => label === "level110"));
    assert.equal(await page.$eval("html", (html) => html.dataset.theme), "dark");
  }
  await press("Escape");
  assert.equal(await text("#chips"), "");
});

test("a link that makes no sense shows the whole profile, and says so", async () => {
  const links = [
    "zoom=x.%25&span=9-1&lane=constructor&group=__proto__&function=1e9&sort=-&match=-1&spent=waiting",
    "zoom=0.1.2&function=3&lane=thread:0&span=0-200&laneGroup=x&side=after",
  ];
  for (const link of links) {
    await open(sample, link);
    assert.match(await text("#facts"), /^600 of/);
    assert.equal(
      await text("#chips"),
      "lane not found span not found frame not found function not found",
    );
  }
});

test("Back undoes one thing at a time, and a typed word is one", async () => {
  await open(sample);
  const actions = [
    async () => (await frameAt(0.7, 2)).click(),
    () => press("/", "l", "e", "v"),
    () => press("Enter"),
    () => click("#regex"),
    () => click("th.name button"),
    () => click("#functions tbody tr:nth-child(3)"),
    () => fill("#order", "name"),
    () => click("#inverted"),
    () => press("d"),
  ];
  const look = async () => [await fragment(), await text("body > nav"), await text("#panel")];
  const seen = [];
  for (const action of actions) {
    seen.push(await look());
    await action();
  }
  for (const earlier of seen.reverse()) {
    await back();
    assert.deepEqual(await look(), earlier);
  }
});

test("the keyboard keeps its place when what it is on goes away", async () => {
  await open(sample, "sort=name&search=o");
  await click("#functions td[title=one]");
  await press("d");
  assert.equal(await page.evaluate(() => document.activeElement.lastChild.title), "one");
  await page.focus("#details [aria-label=Callers] tr");
  await press("Enter");
  assert.match(await text("#details"), /^main /);
  assert.equal(await focused(), "details");
  await page.focus("#details > button");
  await press("Enter");
  assert.equal(await focused(), "functions");
  await press("f");
  assert.equal(await focused(), "flame");
  await press("ArrowDown", "Enter");
  await page.focus("#chips button");
  await press("Enter");
  assert.equal(await focused(), "flame");
});

test("the details of the next function start from their top", async () => {
  await open(sample, "sort=-name&search=o");
  const scrolled = () => page.$eval("#details", (pane) => pane.scrollTop);
  await click("#functions td[title=one]");
  await page.$eval("#details", (pane) => (pane.scrollTop = 100));
  assert.equal(await scrolled(), 100);
  await click("#functions td[title=two]");
  assert.equal(await scrolled(), 0);
});

for (const [width, across, down] of [
  [1400, "#panel", "#details"],
  [800, "#details", "#panel"],
]) {
  test(`at ${width} pixels all is in view, and the panes can be resized`, async () => {
    await open(sample, "search=level", width);
    await press("]");
    const outside = await page.$$eval(
      "header > *, nav > *, #finder > *, footer > *, main > *",
      (all) =>
        all.filter((one) => one.getBoundingClientRect().right > innerWidth + 1).map(({ id }) => id),
    );
    assert.deepEqual(outside, []);
    assert.ok((await boxOf("#flame")).width > 750);
    const [wide, high] = [await boxOf(across), await boxOf(down)];
    await drag([wide.x - 1, wide.y + 40], [wide.x - 61, wide.y + 40]);
    assert.ok(Math.abs((await boxOf(across)).width - wide.width - 60) <= 1);
    await page.focus(`${down}-grip`);
    await press("ArrowUp", "ArrowUp");
    assert.ok(Math.abs((await boxOf(down)).height - high.height - 44) <= 1);
  });
}
