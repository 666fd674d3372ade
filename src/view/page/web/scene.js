// What a state stands for in a profile. Each part is worked out anew only if its inputs changed.
import { Forest } from "./data/forest.js";
import { FrameTree } from "./data/frames.js";
import { Lanes } from "./data/lanes.js";
import { FunctionKeys, parseSpan } from "./data/links.js";
import { matchFunctions, matchingFrames } from "./data/search.js";
import { Stalls } from "./data/stalls.js";
import { functionTotals } from "./data/statistics.js";
import { Palette } from "./widgets/palette.js";

/** @import { Profile } from "./data/profile.js" */
/** @import { State } from "./state.js" */

/** @typedef {ReturnType<Stage["sceneOf"]>} Scene */

export class Cache {
  /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
  results = new Map();

  /**
   * Runs `compute` only if `inputs` differ from the last time under that name.
   * @template Result
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Result} compute
   */
  get(name, inputs, compute) {
    let last = this.results.get(name);
    if (!last || last.inputs.some((input, index) => input !== inputs[index])) {
      this.results.set(name, (last = { inputs, result: compute() }));
    }
    return /** @type {Result} */ (last.result);
  }
}

/**
 * @param {string} value
 * @param {string[]} choices
 */
function oneOf(value, choices, usual = "") {
  return choices.includes(value) ? value : usual;
}

export class Stage {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.lanes = new Lanes(profile);
    this.stalls = new Stalls(profile.about, this.lanes);
    this.hasBothTimes = new Set(profile.sources.map(({ waiting }) => waiting)).size > 1;
    this.systemIsDark = matchMedia("(prefers-color-scheme: dark)");
    this.cache = new Cache();
  }

  /**
   * Fills in what the state leaves open, and drops what a link may hold that makes no sense.
   * @param {State} state
   * @returns {State}
   */
  settle(state) {
    const { about } = this.profile;
    const laneGroup = oneOf(state.laneGroup, ["process", "program"], this.lanes.usualGroup);
    const laneOrder = laneGroup === "program" ? "busiest" : "start";
    return {
      ...state,
      group: oneOf(state.group, [...about.groupings, "none"], about.group_by),
      order: oneOf(state.order, ["name"]),
      spent: oneOf(state.spent, this.hasBothTimes ? ["cpu", "waiting"] : []),
      side: oneOf(state.side, about.diff ? ["before", "after"] : []),
      count: oneOf(state.count, ["self", "children"], about.children ? "children" : "self"),
      laneGroup,
      laneOrder: oneOf(state.laneOrder, ["busiest", "start", "name"], laneOrder),
      theme: oneOf(state.theme, ["light", "dark"], this.systemIsDark.matches ? "dark" : "light"),
    };
  }

  /** @param {State} given */
  sceneOf(given) {
    const { profile, lanes, stalls, cache } = this;
    const { about } = profile;
    const state = this.settle(given);
    const { group, spent, side, search, regex } = state;
    const span = parseSpan(about, state.span);
    /** @type {[number, number]} The first, and the one after the last. */
    const slices = span ?? [0, about.slice_count];
    const lane = lanes.byKey.get(state.lane);
    const forest = cache.get("forest", [group], () => new Forest(profile, group));
    const keys = cache.get("keys", [forest], () => new FunctionKeys(forest.functions));
    const totals = cache.get("totals", [forest, lane, ...slices, spent, side], () => {
      const batches = lanes
        .batchesOf(lane, spent)
        .filter(({ slice }) => slice >= slices[0] && slice < slices[1]);
      forest.weigh(batches, side);
      return functionTotals(forest, batches.length < profile.batches.length, side);
    });
    const tree = cache.get(
      "tree",
      [totals, state.view, state.order],
      () => new FrameTree(forest, state.view === "inverted", state.order === "name"),
    );
    const { matches, problem } = cache.get("matches", [forest, search, regex], () =>
      matchFunctions(forest.functions, search, regex !== ""),
    );
    const findFrames = () =>
      cache.get("frames", [tree, matches], () => (matches ? matchingFrames(tree, matches) : []));
    const zoom = keys.follow(tree, state.zoom);
    const chosen = keys.functionOf(state.function);
    const stall = cache.get("stall", [state.stall], () => stalls.find(state.stall));
    const palette = cache.get("palette", [state.theme], () => new Palette(state.theme));
    return {
      about,
      state,
      lanes,
      lane,
      slices,
      /** By source, under the span and the kind of time. */
      weights: cache.get("weights", [...slices, spent], () => lanes.weigh(slices, spent)),
      forest,
      keys,
      totals,
      tree,
      zoom,
      matches,
      problem,
      findFrames,
      match: state.match ? (findFrames()[Number(state.match) - 1] ?? null) : null,
      chosen,
      stalls,
      stall,
      palette,
      /** What the state names, and the profile lacks. */
      missing: {
        lane: state.lane !== "" && !lane,
        span: state.span !== "" && !span,
        zoom: zoom.depth < (state.zoom ? state.zoom.split(".").length : 0),
        function: state.function !== "" && chosen < 0,
        stall: state.stall !== "" && !stall,
      },
    };
  }
}
