// Colours. Kinds of code differ along orange and blue, or in lightness or pattern, which those who
// confuse red and green can also tell apart.
import { AFTER, BEFORE } from "../data/forest.js";
import { hashText } from "../data/links.js";
import { changeOf } from "../data/statistics.js";

/** @import { Sums } from "../data/forest.js" */
/** @import { Func, Kind } from "../data/profile.js" */

/** @type {Record<Kind, {hue: number, spread: number, saturation: number, light: number, dark: number}>} */
const TONES = {
  user: { hue: 22, spread: 22, saturation: 92, light: 70, dark: 60 },
  kernel: { hue: 201, spread: 10, saturation: 74, light: 73, dark: 62 },
  jit: { hue: 156, spread: 10, saturation: 48, light: 55, dark: 47 },
  python: { hue: 258, spread: 16, saturation: 74, light: 78, dark: 70 },
  java: { hue: 108, spread: 22, saturation: 46, light: 62, dark: 54 },
  javascript: { hue: 53, spread: 7, saturation: 88, light: 62, dark: 54 },
  unnamed: { hue: 32, spread: 0, saturation: 20, light: 79, dark: 60 },
  group: { hue: 220, spread: 0, saturation: 12, light: 89, dark: 23 },
  merged: { hue: 220, spread: 0, saturation: 8, light: 85, dark: 27 },
};

/**
 * A number from 0 to 1 that a text always gets.
 * @param {string} text
 */
function scatter(text) {
  return (hashText(text) % 997) / 997;
}

export class Palette {
  /** @param {string} theme "light" or "dark". The document is given it. */
  constructor(theme) {
    document.documentElement.dataset.theme = theme;
    const dark = theme === "dark";
    const style = getComputedStyle(document.documentElement);
    const variable = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    this.dark = dark;
    this.page = variable("page");
    this.line = variable("line");
    this.text = variable("text");
    this.muted = variable("muted");
    this.accent = variable("accent");
    this.chosen = variable("chosen");
    this.hover = variable("hover");
    this.activity = variable("activity");

    this.waiting = variable("waiting");
    this.stall = variable("stall");
    this.font = `11.5px ${variable("sans")}`;
    /** For text on the colours of code, which are light in both themes. */
    this.ink = "#1b1b1b";
    this.waitingGround = dark ? "#433d68" : "#d9d4f0";
    this.waitingStripe = dark ? "#514a7c" : "#c7c0e6";
    this.noise = dark ? "#343840" : "#e2e3e6";
    /** @type {Map<Func, string>} */
    this.known = new Map();
  }

  /**
   * An object's functions are near in hue, and each has its own shade.
   * @param {Func} func
   */
  ofFunction(func) {
    let colour = this.known.get(func);
    if (!colour) {
      const tone = TONES[func.kind];
      const shade = tone.spread ? scatter(func.name) : 0.5;
      const hue = tone.hue + tone.spread * (0.55 * scatter(func.object) + 0.45 * shade);
      const inlined = func.inlined ? 14 : 0;
      const lightness = (this.dark ? tone.dark : tone.light) + inlined + 6 * (shade - 0.5);
      colour = `hsl(${hue} ${tone.saturation * (this.dark ? 0.72 : 1)}% ${lightness}%)`;
      this.known.set(func, colour);
    }
    return colour;
  }

  /** @param {number} strength From -1, for gone, to 1, for new. */
  ofGrowth(strength) {
    const size = Math.sqrt(Math.abs(strength));
    const lightness = this.dark ? 22 + 22 * size : 92 - 26 * size;
    return `hsl(${strength > 0 ? 14 : 208} ${this.dark ? 62 : 86}% ${lightness}%)`;
  }

  /**
   * @param {Sums} sums Of a diff.
   * @param {number} deviations
   */
  ofChange(sums, deviations) {
    const { amount, real } = changeOf(sums, deviations);
    return real ? this.ofGrowth(amount / Math.max(sums[BEFORE], sums[AFTER])) : this.noise;
  }
}
