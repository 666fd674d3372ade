// Matches a regular expression in one pass over each text. The browser's engine backtracks, which
// for a pattern such as (.*::)*find takes longer than anyone waits, and cannot be stopped.
import { PatternError } from "./pattern.js";

/** @import { Pattern } from "./pattern.js" */

/**
 * @typedef {object} Step Of the nondeterministic automaton. Step 0 accepts.
 * @property {number[]} next
 * @property {RegExp} [test] It takes a character that passes this.
 * @property {string} [edge] It is passed only at such a place.
 *
 * @typedef {object} Position A state of the deterministic automaton, made when first reached.
 * @property {number[]} steps
 * @property {"start" | "word" | "other"} behind
 * @property {Position[]} moves By character code.
 * @property {boolean} [endsWell]
 */

const AUTOMATON_STEPS_MAX = 4000;
/** How many steps may be visited to make positions, for all texts together. */
const AUTOMATON_WORK_MAX = 300000;

export class Automaton {
  /** @param {Pattern} pattern */
  constructor(pattern) {
    /** @type {Step[]} */
    this.steps = [{ next: [] }];
    this.work = 0;
    this.entry = this.compile(pattern, 0);
    /** @type {Map<string, Position>} */
    this.positions = new Map();
    this.start = this.position([], "start");
    this.accepted = this.position([0], "start");
  }

  /** @param {number} work */
  spend(work) {
    this.work += work;
    if (this.work > AUTOMATON_WORK_MAX || this.steps.length > AUTOMATON_STEPS_MAX)
      throw new PatternError("The expression is too complex");
  }

  /**
   * Gives the step that matches `pattern` and goes on to `next`.
   * @param {Pattern} pattern
   * @param {number} next
   * @returns {number}
   */
  compile(pattern, next) {
    const add = (/** @type {Step} */ step) => this.steps.push(step) - 1;
    this.spend(1);
    switch (pattern.kind) {
      case "character":
        return add({ test: pattern.test, next: [next] });
      case "edge":
        return add({ edge: pattern.edge, next: [next] });
      case "sequence":
        return pattern.parts.reduceRight((after, part) => this.compile(part, after), next);
      case "choice":
        return add({ next: pattern.parts.map((part) => this.compile(part, next)) });
    }
    let first = next;
    if (pattern.most === Infinity) {
      first = add({ next: [next] });
      this.steps[first].next.push(this.compile(pattern.part, first));
    } else {
      for (let count = pattern.least; count < pattern.most; count++)
        first = add({ next: [next, this.compile(pattern.part, first)] });
    }
    for (let count = 0; count < pattern.least; count++) first = this.compile(pattern.part, first);
    return first;
  }

  /**
   * @param {number[]} steps
   * @param {Position["behind"]} behind
   */
  position(steps, behind) {
    const key = `${behind} ${steps.sort((a, b) => a - b)}`;
    const position = this.positions.get(key) ?? { steps, behind, moves: [] };
    this.positions.set(key, position);
    return position;
  }

  /**
   * @param {Position} from
   * @param {string} character Or "" for the end of the text.
   */
  move(from, character) {
    const isWord = /\w/.test(character);
    const boundary = isWord !== (from.behind === "word");
    /** @type {Record<string, boolean>} */
    const edges = {
      "^": from.behind === "start",
      $: !character,
      "\\b": boundary,
      "\\B": !boundary,
    };
    // A match may begin anywhere. The set grows while it is walked.
    const reached = new Set([this.entry, ...from.steps]);
    /** @type {Set<number>} */
    const taken = new Set();
    for (const index of reached) {
      const { test, edge, next } = this.steps[index];
      if (test?.test(character)) taken.add(next[0]);
      if (!test && (!edge || edges[edge])) for (const step of next) reached.add(step);
    }
    this.spend(reached.size);
    return reached.has(0) ? this.accepted : this.position([...taken], isWord ? "word" : "other");
  }

  /** @param {string} text */
  test(text) {
    let at = this.start;
    for (let index = 0; index < text.length; index++) {
      at = at.moves[text.charCodeAt(index)] ??= this.move(at, text[index]);
      if (at === this.accepted) return true;
    }
    return (at.endsWell ??= this.move(at, "") === this.accepted);
  }
}
