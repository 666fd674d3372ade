// Parses a regular expression. What matches one character is left to the browser's own engine.

/**
 * @typedef {{kind: "character", test: RegExp}
 *   | {kind: "edge", edge: string}
 *   | {kind: "sequence" | "choice", parts: Pattern[]}
 *   | {kind: "repeat", part: Pattern, least: number, most: number}} Pattern
 */

const PATTERN_LENGTH_MAX = 1000;
const PATTERN_EDGE = /[$^]|\\[bB]/y;
const PATTERN_CHARACTER =
  /\[(?:\\.|[^\\\]])*\]|\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[a-zA-Z]|.)|./sy;
const PATTERN_GROUP = /\((?:\?:|\?<\w+>)?/y;
const PATTERN_REPEAT = /(?:([*+?])|\{(\d+)(,?)(\d*)\})\??/y;
const PATTERN_UNSUPPORTED = /\(\?(?!:|<\w+>)|\\[1-9k]/y;

/** Its message is for the user. */
export class PatternError extends Error {}

class PatternParser {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  /** @param {RegExp} token */
  take(token) {
    token.lastIndex = this.at;
    const found = token.exec(this.text);
    if (found) this.at = token.lastIndex;
    return found;
  }

  /** @returns {Pattern} */
  choice() {
    const choices = [];
    do {
      const parts = [];
      while (this.at < this.text.length && !"|)".includes(this.text[this.at]))
        parts.push(this.repeated(this.atom()));
      choices.push(/** @type {Pattern} */ ({ kind: "sequence", parts }));
    } while (this.text[this.at++] === "|");
    return { kind: "choice", parts: choices };
  }

  /** @returns {Pattern} */
  atom() {
    if (this.take(PATTERN_UNSUPPORTED)) throw new PatternError("No look-around or back-references");
    if (this.take(PATTERN_GROUP)) return this.choice();
    const edge = this.take(PATTERN_EDGE);
    if (edge) return { kind: "edge", edge: edge[0] };
    return { kind: "character", test: new RegExp(this.take(PATTERN_CHARACTER)?.[0] ?? "", "i") };
  }

  /**
   * @param {Pattern} part
   * @returns {Pattern}
   */
  repeated(part) {
    const found = this.take(PATTERN_REPEAT);
    if (!found) return part;
    const [, sign, from, comma, to] = found;
    const least = sign ? Number(sign === "+") : Number(from);
    const most = sign === "?" ? 1 : sign || comma ? Number(to || Infinity) : least;
    return { kind: "repeat", part, least, most };
  }
}

/** @param {string} text */
export function parsePattern(text) {
  if (text.length > PATTERN_LENGTH_MAX) throw new PatternError("The expression is too long");
  try {
    new RegExp(text);
  } catch {
    throw new PatternError("Not a regular expression");
  }
  return new PatternParser(text).choice();
}
