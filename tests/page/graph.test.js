// The graph and the table, on stacks whose weights are known.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  click,
  fill,
  frameAt,
  frameLabels,
  names,
  open,
  page,
  rows,
  text,
  tooltipAt,
} from "./browser.js";
import { drawFolded, perfline, seeded } from "./commands.js";
import { assertShows } from "./figures.js";

const small = drawFolded("small", {
  "main;parse;lex": 400,
  "main;parse": 100,
  "main;walk;walk;visit;walk;lex": 200,
  "main;walk": 100,
  idle: 200,
});

test("frames lie widest first, and a click zooms", async () => {
  await open(small);
  assert.match(
    await tooltipAt(0.25, 2),
    /^parse .*This frame 500 · 50.00%.* own part 100 · 10.00%/,
  );
  assert.match(await tooltipAt(0.9, 1), /^idle /);
  await (await frameAt(0.6, 2)).click();
  assert.match(await tooltipAt(0.05, 3), /^walk .*This frame 200 /);
  assert.equal(await text("#chips"), "walk");
});

test("the table counts recursion once, and sorts", async () => {
  await open(small);
  const table = await rows();
  assert.deepEqual(table[0], ["600", "60.00%", "60.00%", "lex"]);
  assert.deepEqual(
    table.find((row) => row[3] === "walk"),
    ["100", "10.00%", "30.00%", "walk"],
  );
  await click("th.total button");
  assert.deepEqual((await names()).slice(0, 4), ["main", "lex", "parse", "walk"]);
  await click("th.name button");
  await click("th.name button");
  assert.deepEqual(await names(), ["walk", "visit", "parse", "main", "lex", "idle"]);
});

test("a function has one Self, in each of its frames, its row and its details", async () => {
  await open(small);
  assert.match(await tooltipAt(0.1, 3), /^lex .*own part 400 .* Self 600 · 60.00%$/);
  assert.match(await tooltipAt(0.55, 6), /^lex .*own part 200 .* Self 600 · 60.00%$/);
  await click("#functions td[title=lex]");
  assert.match(await text("#details"), /Self 600 · 60.00%/);
});

test("callers and callees count each stack once", async () => {
  await open(small);
  await click("#functions td[title=walk]");
  const weights = async (label) =>
    Object.fromEntries((await rows(`[aria-label=${label}]`)).map((row) => [row[2], row[0]]));
  assert.deepEqual(await weights("Callers"), { main: "100", visit: "200" });
  assert.deepEqual(await weights("Callees"), { visit: "200" });
});

test("the inverted graph starts from the leaves", async () => {
  await open(small);
  await click("#inverted");
  assert.match(await tooltipAt(0.5, 1), /^lex .*This frame 600 /);
  assert.match(await tooltipAt(0.5, 2), /^walk .*This frame 200 /);
});

test("names stay text", async () => {
  const hostile = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    '"><img src=x onerror=alert(1)>',
    "]]>&amp",
  ];
  drawFolded("hostile", { [hostile.join(";")]: 5 });
  perfline("flamegraph", "-i", "hostile.folded", "-o", "hostile.html", "--title", hostile[0]);
  await open("hostile.html");
  await click("#functions tbody tr");
  assert.deepEqual((await names()).sort(), hostile.toSorted());
  assert.equal(await text("#title"), hostile[0]);
  assert.ok((await tooltipAt(0.5, 3)).startsWith(hostile[2]));
});

test("a long name keeps its method at any width, and is whole on request", async () => {
  const string = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
  const whole = `storage::engine::Index<${Array(30).fill(string).join(", ")} >::lookup`;
  await open(
    drawFolded("long", { [`a;${whole}`]: 75, [`b;${whole}`]: 13, [`c;${whole}`]: 7, d: 5 }),
  );
  const labels = (await frameLabels())[2].filter((label) => !/^\d/.test(label));
  assert.equal(labels[0], "storage::engine::Index<>::lookup");
  assert.match(labels[1], /^…(Index<>::)?lookup$/);
  assert.match(labels[2], /^…?lookup$/);
  assert.ok((await tooltipAt(0.5, 2)).includes(whole));
  await page.$eval("#panel", (panel) => panel.style.setProperty("--width", "320px"));
  const isCut = (part) => part.scrollWidth > part.clientWidth;
  assert.equal(await page.$eval("#functions .scope", isCut), true);
  assert.equal(await page.$eval("#functions .scope + span", isCut), false);
  await click("#functions tbody tr");
  assert.ok(!(await text("#details")).includes(whole));
  await click("#details summary");
  assert.ok((await text("#details")).includes(whole));
});

test("with frames merged away, the table is exact and no search finds less than a row", async () => {
  const random = seeded(1);
  const [stacks, self, total] = [{}, {}, {}];
  let [whole, either] = [0, 0];
  for (let row = 0; row < 22000; row++) {
    const stack = Array.from({ length: 5 + random(20) }, () => `f${random(1 + random(30))}`);
    const count = 1 + random(3);
    stacks[stack.join(";")] = (stacks[stack.join(";")] ?? 0) + count;
    self[stack.at(-1)] = (self[stack.at(-1)] ?? 0) + count;
    for (const name of new Set(stack)) total[name] = (total[name] ?? 0) + count;
    if (stack.includes("f0") || stack.includes("f29")) either += count;
    whole += count;
  }
  await open(drawFolded("large", stacks), "regex=on");
  assert.match(await text("#notes-button"), /rare call paths/);
  const table = await rows();
  assert.equal(table.length, 30);
  for (const [own, , share, name] of table) {
    assertShows(own, self[name], name);
    assert.doesNotMatch(share, /≥/);
    assertShows(share, (100 * total[name]) / whole, name);
  }
  const share = table.find((row) => row[3] === "f0")[2];
  await fill("#search", "f0");
  assert.equal(await text("#matched"), `${share} in 1 function`);
  await fill("#search", "f0|f29");
  const matched = await text("#matched");
  assert.ok(parseFloat(/^≥(.*)/.exec(matched)[1]) >= parseFloat(share));
  assertShows(matched, (100 * either) / whole, "both");
});
