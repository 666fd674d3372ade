// Works the page at random, and after each action holds every figure in view to the command's.
// PAGE_SEED and PAGE_ROUNDS choose other and longer walks.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  back,
  chooseSpan,
  click,
  fill,
  fragment,
  laneAt,
  lanes,
  open,
  page,
  rows,
  shownCommand,
  text,
  tooltipAt,
} from "./browser.js";
import { build, folder, perfline, root, run, runShown, seeded } from "./commands.js";
import { assertShows, sumRows } from "./figures.js";

const SEED = Number(process.env.PAGE_SEED ?? 20);
const ROUNDS = Number(process.env.PAGE_ROUNDS ?? 10);

build("indexer");
build("wanderer");
copyFileSync(join(folder, "indexer"), join(folder, "loader"));
// As in a parallel build, many processes become other programs, whose threads take other names.
const script = "./loader 8 ./indexer & for n in $(seq 13); do ./loader 2 /bin/true; done; wait";
perfline("record", "-F", "3000", "-o", "it's busy.data", "--", "sh", "-c", script);
perfline("record", "--off-cpu", "-o", "wall.data", "--", "./loader", "8", "./indexer");
perfline("record", "--off-cpu", "-m", "4096", "-o", "merged.data", "--", "./wanderer", "2600");

const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);
/** As the table shows a function: its name, and beside that what tells it from its namesakes. */
function keyOf({ symbol, named, dso, inlined, kernel }) {
  if (!named && dso === "[unknown]") return "[unknown] ";
  return `${symbol} ${inlined ? "inlined in " : ""}${kernel ? "kernel" : dso.replace("[unknown]", "")}`;
}

/** The command's flags for the view, but for the lane. They come from the link, and not its line. */
function flagsOf(state) {
  return [
    ...(state.has("span") ? ["--time", state.get("span")] : []),
    ...(state.has("spent") ? ["--time-spent", state.get("spent")] : []),
  ];
}

/** Whether a row by thread, process and image belongs to the lane with that key. */
function isInLane(key, row) {
  const [, kind, id, program] = /^(\w+):([^@]*)@?(.*)/.exec(key);
  const own = { program: row.image, process: row.pid, thread: row.tid }[kind];
  return String(own) === id && (!program || row.image === program);
}

/** `calls` also has the functions that only call, and does not split rows by activity. */
async function checkTable(report, calls) {
  const whole = report.events[0]?.weight ?? 0;
  const [self, total] = [sumRows(report, keyOf), sumRows(calls, keyOf, "total")];
  const origins = await page.$$eval("#functions small", (all) => all.map((one) => one.textContent));
  const table = await rows();
  table.forEach(([own, ownShare, share, name], index) => {
    const key = `${name} ${origins[index]}`;
    // Only the summary joins bare addresses, and modules of the kernel may share a name.
    const count = calls.events[0].rows.filter((row) => keyOf(row) === key).length;
    if (count > 1) return;
    assertShows(own, self.get(key) ?? 0, `Self of ${key}`);
    assertShows(ownShare, (100 * (self.get(key) ?? 0)) / whole, `Self % of ${key}`);
    if (name !== "[unnamed]") assertShows(share, (100 * total.get(key)) / whole, `Total of ${key}`);
  });
  return table;
}

/** The first level of the graph has groups, or when inverted the functions that own the time. */
async function checkGraph(line, state, report) {
  const group = await page.$eval("#group", (menu) => menu.value);
  if (!report.events[0]?.weight || (group === "none" && !state.has("view"))) return;
  const groupOf = {
    none: keyOf,
    image: (row) => row.image,
    process: (row) => `${row.process} (pid ${row.pid})`,
    thread: (row) => `${row.thread} (tid ${row.tid})`,
  }[group];
  const sums = sumRows(
    group === "none" ? report : runShown(line, "--group-by", group, "--limit", "0"),
    groupOf,
  );
  const widest = Math.max(...sums.values());
  const tooltip = await tooltipAt(0.001, 1);
  assertShows(tooltip.split("This frame ")[1], widest, tooltip);
  const named = [...sums].filter(([, weight]) => weight === widest).map(([key]) => key);
  const nameIn = (key) => (group === "none" ? key.replace(/( inlined in)? \S*$/, "") : key);
  assert.ok(
    named.some((key) => tooltip.startsWith(`${nameIn(key)} `)),
    `${tooltip} is none of ${named}`,
  );
}

async function checkLanes(tasks) {
  const byProgram = (await page.$eval("#laneGroup", (menu) => menu.value)) === "program";
  let program = "";
  for (const { name, detail, total } of await lanes()) {
    // The row that names the program of some threads may have scrolled away.
    if (name === "No lane here" || (byProgram && !program && detail.startsWith("tid"))) continue;
    const [, kind, id] = /^(pid|tid) (\d+)/.exec(detail) ?? [];
    if (byProgram && kind !== "tid") program = name;
    const key = kind
      ? `${kind === "tid" ? "thread" : "process"}:${id}@${program}`
      : `program:${name}`;
    const own = tasks.filter((row) => isInLane(key, row));
    assertShows(total, sum(own.map((row) => row.self.weight)), `the lane ${key}`);
    if (kind === "tid" && own.length) assert.equal(name, own[0].thread);
  }
}

async function checkDetails(calls) {
  const line = await shownCommand("#details");
  if (!line || (await page.$eval("#details", (pane) => pane.hidden))) return;
  const details = await text("#details");
  // The command joins a function's inlined copies with its real one, and has a tree for each file.
  const [name] = details.split(" ");
  const copies = calls.events[0]?.rows.filter(({ symbol }) => symbol === name) ?? [];
  if (copies.length !== 1 || !details.startsWith(`${name} ${copies[0].dso} `)) return;
  for (const kind of ["Callers", "Callees"]) {
    const [event] = runShown(
      line.replace("--callers", `--${kind.toLowerCase()}`),
      "--percent-limit",
      "0",
    ).events;
    assertShows(details.split(" Self ")[1], event.self.weight, `Self of ${name}`);
    for (const [amount, share, other] of await rows(`[aria-label=${kind}]`)) {
      const found = event.graph[0].children.filter(({ symbol }) => symbol === other);
      if (found.length > 1 || other.startsWith("[")) continue;
      assertShows(amount, found[0].total.weight, `${other} among the ${kind} of ${name}`);
      assertShows(share, found[0].total.percent, `${other} among the ${kind} of ${name}`);
    }
  }
}

async function check(file, flags) {
  const state = new URLSearchParams(await fragment());
  const line = await shownCommand();
  const asked = [
    "-i",
    file,
    ...flags,
    ...flagsOf(state),
    "--sort",
    "tid,process,image",
    "-g",
    "none",
  ];
  const tasks =
    JSON.parse(perfline("report", "--json", "--no-children", ...asked)).events[0]?.rows ?? [];
  const inLane = tasks.filter((row) => !state.has("lane") || isInLane(state.get("lane"), row));
  const whole = sum(inLane.map((row) => row.self.weight));
  assertShows(await text("#facts"), whole, "the whole");
  await checkLanes(tasks);
  if (/--sort|--group-by/.test(line))
    return assert.match(await text("#command"), /No filter picks/);
  const report = runShown(line, "--limit", "0");
  // Time that was not sampled is shared out to the nanosecond, in steps that differ.
  assert.ok(Math.abs((report.events[0]?.whole_weight ?? 0) - whole) < 1000, line);
  const inlines = flags.includes("--no-inline") ? [] : ["--inline"];
  const byFunction = ["--children", "--sort", "dso,sym", ...inlines];
  const calls = runShown(line.replace(/ --limit \d+/, ""), ...byFunction);
  const table = await checkTable(report, calls);
  if (!state.has("search")) assert.equal(table.length > 0, whole > 0);
  if (/ in 1 function$/.test(await text("#matched")))
    assert.equal(
      parseFloat((await text("#matched")).replace("≥", "")) || 0,
      parseFloat(table[0][2].replace("≥", "")) || 0,
    );
  await checkGraph(line, state, report);
  await checkDetails(calls);
}

function actionsOf(random) {
  const pick = (items) => items[random(items.length)];
  const choose = (selector) => async () => {
    const values = await page.$$eval(`${selector}:not([hidden]) option`, (all) =>
      all.map(({ value }) => value),
    );
    if (values.length) await fill(selector, pick(values.filter((value) => value !== "host")));
  };
  const span = () => {
    const from = random(70) / 100;
    return chooseSpan(from, from + 0.05 + random(25) / 100);
  };
  const lane = async () => (await laneAt(pick(await lanes()))).click();
  const row = async () => {
    const count = (await rows()).length;
    if (count) await click(`#functions tbody tr:nth-child(${1 + random(Math.min(count, 12))})`);
  };
  const search = async () => fill("#search", random(3) ? (pick(await rows())?.at(-1) ?? "") : "");
  const undo = async () => ((await fragment()) ? back() : span());
  const direction = () => click(pick(["#inverted", "#top-down"]));
  const menus = ["#spent", "#spent", "#group", "#laneGroup"].map(choose);
  return [span, span, lane, lane, row, row, search, undo, direction, ...menus];
}

const cases = [
  ["many processes", "it's busy.data", []],
  ["a recording of waits", "wall.data", []],
  [
    "a page that was made with filters",
    "wall.data",
    ["--comms", "loader,worker-1,flusher", "--no-inline"],
  ],
  ["waits whose frames are merged", "merged.data", [], "view=inverted&group=none"],
];

cases.forEach(([title, file, flags, start = ""], index) => {
  test(`every figure is the command's: ${title} (seed ${SEED})`, async () => {
    const random = seeded(SEED * 7919 + index);
    const actions = actionsOf(random);
    perfline("flamegraph", "-i", file, ...flags, "-o", `${index}.html`);
    await open(`${index}.html`, start);
    assert.equal(
      /rare call paths/.test(await page.$eval("#notes", (notes) => notes.textContent)),
      start !== "",
    );
    for (let round = 0; round <= (start ? ROUNDS / 3 : ROUNDS); round++) {
      if (round) await actions[random(actions.length)]();
      await check(file, flags).catch(async (error) => {
        error.message += `\nin round ${round}, at #${await fragment()}`;
        throw error;
      });
    }
  });
});

test("in a merge of two builds, each one's function has its own row", async () => {
  const source = join(root, "tests/workloads/wanderer.c");
  for (const level of ["0", "1"]) {
    run("gcc", `-O${level}`, "-Wl,--build-id", source, "-o", "rebuilt");
    perfline("record", "-o", `${level}.data`, "--", "sh", "-c", "./rebuilt 1000");
  }
  perfline("merge", "-o", "fleet", "0.data", "1.data");
  perfline("flamegraph", "-i", "fleet", "-o", "fleet.html");
  await open("fleet.html", "search=^work$&regex=on");
  const expected = runShown(await shownCommand(), "--limit", "0").events[0].rows.filter(
    ({ symbol }) => symbol === "work",
  );
  const table = await rows();
  assert.equal(table.length, 2);
  table.forEach(([own], index) => assertShows(own, expected[index].self.weight, "work"));
  assertShows(
    await text("#matched"),
    expected[0].total.percent + expected[1].total.percent,
    "both",
  );
  const origins = await page.$$eval("#functions small", (all) => all.map((one) => one.textContent));
  assert.notEqual(origins[0], origins[1]);
});
