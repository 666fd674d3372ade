// The command line that the page offers to copy, as a shell reads it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { commandOf } from "../../src/view/page/web/data/command.js";
import { run } from "./commands.js";

function lineWith(callers) {
  const about = { slice_count: 1, command: { files: ["run.data"], flags: {}, times: [] } };
  return commandOf({ about, slices: [0, 1], state: {} }, { callers }).line;
}

test("a name reaches the command as one word, whatever it holds", () => {
  const names = [
    "a b",
    "$(echo x)`echo y`",
    "it's",
    "\\'; echo x #",
    "a\n'\\\x1b[2J",
    "~",
    "*",
    "",
  ];
  for (const name of names) {
    const line = lineWith(name);
    assert.doesNotMatch(line, /\p{Cc}/u);
    assert.equal(run("bash", "-c", `perfline() { printf %s "$#$5"; }; ${line}`), `5${name}`);
  }
});

test("what only zsh or fish would act on is quoted too", () => {
  assert.ok(lineWith("=ls").endsWith(" '=ls'"));
  assert.ok(lineWith("a\\b").endsWith(String.raw` 'a'\\'b'`));
});
