// Joins the parts: a change of state recomputes what depends on it, and shows the result.
import { bindControls, showControls } from "./controls.js";
import { showDetails } from "./details.js";
import { byId } from "./dom.js";
import { FlameView } from "./flame.js";
import { Forest } from "./forest.js";
import { FrameTree } from "./frames.js";
import { Lanes, spendsTime } from "./lanes.js";
import { Palette } from "./palette.js";
import { readProfile } from "./profile.js";
import { parseSpan, readState, writeState } from "./state.js";
import { functionTotals, matchFunctions } from "./statistics.js";
import { showChips, showFacts, showLegend, showMatched, showTitleAndNotes } from "./surround.js";
import { FunctionTable } from "./table.js";
import { TimelineView, spanText } from "./timeline.js";

/** @import { Profile } from "./profile.js" */
/** @import { Update } from "./state.js" */

class App {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.lanes = new Lanes(profile);
    this.state = readState();
    this.systemIsDark = matchMedia("(prefers-color-scheme: dark)");
    /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
    this.results = new Map();
    /** @type {Update} */
    this.update = (change) => {
      this.state = { ...this.state, ...change };
      writeState(this.state);
      this.render();
    };
    this.table = new FunctionTable(this.update);
    const scene = this.scene();
    this.flame = new FlameView(scene, this.update);
    this.timeline = new TimelineView(
      profile.about,
      this.lanes,
      { ...scene, chosen: "" },
      this.update,
    );

    showTitleAndNotes(profile.about);
    bindControls(this);
    this.systemIsDark.addEventListener("change", () => this.render());
    addEventListener("popstate", () => {
      this.state = readState();
      this.render();
    });
  }

  /**
   * Runs `compute` only if `inputs` differ from the last time under that name.
   * @template Result
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Result} compute
   */
  cached(name, inputs, compute) {
    let last = this.results.get(name);
    if (!last || last.inputs.some((input, index) => input !== inputs[index])) {
      this.results.set(name, (last = { inputs, result: compute() }));
    }
    return /** @type {Result} */ (last.result);
  }

  get palette() {
    const dark = this.state.theme ? this.state.theme === "dark" : this.systemIsDark.matches;
    return this.cached("palette", [dark], () => {
      document.documentElement.dataset.theme = dark ? "dark" : "light";
      return new Palette(dark);
    });
  }

  scene() {
    const { profile, state, palette } = this;
    const { about } = profile;
    const group = [...about.groupings, "none"].includes(state.group) ? state.group : about.group_by;
    const slices = parseSpan(state.span, about.slice_count);
    const forest = this.cached("forest", [group], () => new Forest(profile, group));
    const totals = this.cached(
      "totals",
      [forest, state.lane, ...slices, state.spent, state.side],
      () => {
        const batches = this.lanes
          .batchesOf(state.lane)
          .filter(
            ({ slice, source }) =>
              slice >= slices[0] && slice < slices[1] && spendsTime(source, state.spent),
          );
        const filtered = batches.length < profile.batches.length;
        forest.weigh(batches, state.side);
        return { ...functionTotals(forest, filtered), filtered };
      },
    );
    const tree = this.cached(
      "tree",
      [totals, state.view, state.order],
      () => new FrameTree(forest, state.view === "inverted", state.order === "name"),
    );
    const matches = this.cached("matches", [forest, state.search], () =>
      state.search ? matchFunctions(forest.functions, state.search) : null,
    );
    const id = parseInt(state.function, 10);
    const chosen = id >= 0 && id < profile.functions.length ? id : -1;
    return {
      group,
      slices,
      forest,
      totals,
      tree,
      zoom: tree.follow(state.zoom),
      matches,
      chosen,
      palette,
    };
  }

  render() {
    const { profile, state, update } = this;
    const { about } = profile;
    const scene = this.scene();
    const { forest, totals, matches, palette, chosen, slices, zoom } = scene;
    showControls({ ...state, group: scene.group }, profile);
    this.flame.show(scene);
    this.timeline.show({ ...scene, chosen: state.lane });
    this.cached("facts", [totals], () => showFacts(forest, totals.filtered));
    this.cached("legend", [palette], () => showLegend(profile, palette));
    this.cached("matched", [totals, matches], () => showMatched(scene));
    this.cached("table", [totals, matches, palette, state.sort], () =>
      this.table.show(scene, state.sort),
    );
    this.cached("details", [totals, palette, chosen], () => showDetails(scene, chosen, update));
    this.table.mark(chosen);

    const lane = this.lanes.byKey.get(state.lane);
    const [start, end] = slices.map((slice) => slice * about.slice_duration);
    showChips(
      [
        ["lane", lane && `${lane.name}, ${lane.detail}`],
        [
          "span",
          slices[1] - slices[0] < about.slice_count ? spanText(about, { start, end }) : undefined,
        ],
        ["zoom", zoom.parent ? forest.functions[zoom.func].name : undefined],
      ],
      update,
    );
    byId("status").textContent = zoom.parent
      ? "Click a frame above, or press Esc, to zoom out."
      : "Click a frame to zoom. Press ? for keys.";
  }
}

new App(
  readProfile(byId("description").textContent ?? "", byId("stacks").textContent ?? ""),
).render();
byId("flame").focus();
