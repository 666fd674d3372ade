// The page's regular expressions, beside the engine of JavaScript itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Automaton } from "../../src/view/page/web/data/automaton.js";
import { PatternError, parsePattern } from "../../src/view/page/web/data/pattern.js";
import { seeded } from "./commands.js";

const PIECES = String.raw`a b B : . \. \w \d [ab] [^a] [\]:] ( ( (?: ) ) | * + ? *? {2} {1,} {0,2} { ^ $ \b \B \x61`;

test("random expressions match what JavaScript's own do", () => {
  const random = seeded(7);
  const pick = (items, most) =>
    Array.from({ length: random(most) }, () => items[random(items.length)]).join("");
  let matches = 0;
  for (let round = 0; round < 6000; round++) {
    const source = pick(PIECES.split(" "), 8);
    let expected;
    try {
      expected = new RegExp(source, "i");
    } catch {
      assert.throws(() => parsePattern(source), PatternError);
      continue;
    }
    const automaton = new Automaton(parsePattern(source));
    for (let turn = 0; turn < 12; turn++) {
      const name = pick("aAb:.1]{é", 7);
      assert.equal(automaton.test(name), expected.test(name), `/${source}/ on "${name}"`);
      matches += expected.test(name);
    }
  }
  assert.ok(matches > 1000);
});

test("what one pass cannot match is refused", () => {
  for (const source of ["(a)\\1", "a(?=b)", "(?<!a)b", "a".repeat(2000), "(){99999999}"])
    assert.throws(() => new Automaton(parsePattern(source)), PatternError);
});

test("an expression with too many states is given up", () => {
  const random = seeded(3);
  const automaton = new Automaton(parsePattern("a.{40}c"));
  const name = Array.from({ length: 100000 }, () => "ab"[random(2)]).join("");
  assert.throws(() => automaton.test(name), PatternError);
});
