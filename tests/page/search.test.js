// Searching, and stepping from match to match.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, fill, frameLabels, names, open, page, press, text } from "./browser.js";
import { drawFolded } from "./commands.js";

const scoped = `${"a::".repeat(60)}search`;
const filler = Array.from({ length: 70 }, (_, depth) => `deep${depth}`).join(";");
const sample = drawFolded("sample", {
  "main;parse;lex": 40000,
  "main;parse": 10000,
  "main;lex": 19999,
  [`main;${filler};lex`]: 1,
  "[unknown]": 10000,
  [scoped]: 10000,
  "a::b::find;operator[]": 10000,
});

test("a search is plain text, unless an expression is asked for", async () => {
  await open(sample);
  await press("/");
  await page.keyboard.type("[unknown]");
  assert.equal(await text("#matched"), "10.00% in 1 function");
  await fill("#search", "PARSE|lex");
  assert.equal(await text("#matched"), "No match");
  await click("#regex");
  assert.equal(await text("#matched"), "70.00% in 2 functions");
  assert.deepEqual(await names(), ["lex", "parse"]);
  await fill("#search", "operator[");
  assert.equal(await text("#matched"), "Not a regular expression");
});

test("an expression that would backtrack without end gets its answer", async () => {
  await open(sample, "regex=on");
  await fill("#search", "(.*::)*find");
  assert.deepEqual(await names(), ["a::b::find"]);
  await fill("#search", "((a{99}){99}){99}");
  assert.equal(await text("#matched"), "The expression is too complex");
});

test("Enter steps through the matching frames, however narrow or deep", async () => {
  await open(sample);
  await press("/");
  await page.keyboard.type("lex");
  await press("Enter");
  assert.equal(await text("#place"), "1 of 3");
  assert.equal(await text("#chips"), "");
  await press("Enter", "Enter");
  assert.equal(await text("#place"), "3 of 3");
  assert.deepEqual((await frameLabels()).at(-1), ["lex", "1"]);
  assert.equal(await page.evaluate(() => document.activeElement.id), "search");
  await click("#next");
  assert.equal(await text("#place"), "1 of 3");
  assert.equal(await text("#chips"), "");
  await press("[", "[");
  assert.equal(await text("#place"), "2 of 3");
});

test("in the inverted graph, a step reaches a caller", async () => {
  await open(sample, "view=inverted&search=deep0");
  await press("]");
  assert.equal(await text("#place"), "1 of 1");
  assert.ok((await frameLabels()).some(([name]) => name === "deep0"));
});
