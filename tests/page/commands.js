// Runs the built command and the workloads, in a folder that lasts as long as the tests of a file.
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../..");
export const folder = mkdtempSync(join(tmpdir(), "perfline-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const command = resolve(process.env.PERFLINE ?? join(root, "build/perfline"));

const env = { ...process.env, HOME: folder, PERFLINE: command };
const options = { cwd: folder, env, stdio: "pipe", timeout: 120000, maxBuffer: 1 << 28 };

export function start(...words) {
  return spawn(command, words, options);
}

export function run(program, ...words) {
  return execFileSync(program, words, options).toString();
}

export function perfline(...words) {
  return run(command, ...words);
}

/** Gives a line that the page shows to a shell, as a user would. */
export function runShown(line, ...more) {
  const script = `perfline() { "$PERFLINE" "$@"; }; ${line} --json "$@"`;
  return JSON.parse(run("bash", "-c", script, "bash", ...more));
}

export function build(workload, output = workload) {
  const source = join(root, `tests/workloads/${workload}.c`);
  run("gcc", "-D_GNU_SOURCE", "-O1", "-g", "-pthread", source, "-o", output);
}

export function writeFolded(name, stacks) {
  const lines = Object.entries(stacks).map(([stack, count]) => `${stack} ${count}\n`);
  writeFileSync(join(folder, name), lines.join(""));
  return name;
}

/** Draws stacks, given with their counts, as NAME.html. */
export function drawFolded(name, stacks) {
  perfline("flamegraph", "-i", writeFolded(`${name}.folded`, stacks), "-o", `${name}.html`);
  return `${name}.html`;
}

/** Gives a function that draws whole numbers below a bound. */
export function seeded(seed) {
  return (bound) => (seed = (seed * 48271) % 2147483647) % bound;
}
