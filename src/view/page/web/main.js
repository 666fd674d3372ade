// Joins the parts: a change of state recomputes what depends on it, and shows the result.
import { readProfile } from "./data/profile.js";
import { Cache, Stage } from "./scene.js";
import { Steps } from "./state.js";
import { bindControls, showControls } from "./views/controls.js";
import { showDetails } from "./views/details.js";
import { FlameView } from "./views/flame.js";
import { showMatched } from "./views/matched.js";
import {
  showChips,
  showCommand,
  showFacts,
  showLegend,
  showTitleAndNotes,
} from "./views/surround.js";
import { FunctionTable } from "./views/table.js";
import { TimelineView } from "./views/timeline.js";
import { byId } from "./widgets/dom.js";
import { keepingFocus } from "./widgets/focus.js";
import { bindGrips } from "./widgets/grips.js";

/** @import { Profile } from "./data/profile.js" */

class App {
  /** @param {Profile} profile */
  constructor(profile) {
    this.stage = new Stage(profile);
    this.steps = new Steps(() => this.render());
    this.update = this.steps.update;
    this.scene = this.stage.sceneOf(this.steps.state);
    this.shown = new Cache();
    this.table = new FunctionTable(this.update);
    this.flame = new FlameView(this.scene, this.update);
    this.timeline = new TimelineView(this.scene, this.update);

    showTitleAndNotes(profile.about);
    bindControls(this, this.stage.hasBothTimes);
    bindGrips();
    this.stage.systemIsDark.addEventListener("change", () => this.render());
  }

  render() {
    const scene = (this.scene = this.stage.sceneOf(this.steps.state));
    const { shown, update } = this;
    const { state, totals, matches, palette, chosen, stall, match, problem } = scene;
    keepingFocus(() => {
      showControls(scene);
      this.flame.show(scene);
      this.timeline.show(scene);
      shown.get("facts", [totals], () => showFacts(scene));
      shown.get("legend", [palette], () => showLegend(scene));
      shown.get("matched", [totals, matches, match, problem], () => showMatched(scene));
      shown.get("command", [totals, state.count], () => showCommand(scene));
      shown.get("table", [totals, matches, palette, state.sort, state.count], () =>
        this.table.show(scene),
      );
      shown.get("details", [totals, palette, chosen, stall], () => showDetails(scene, update));
      this.table.mark(chosen);
      showChips(scene, update);
    });
  }
}

new App(
  readProfile(byId("description").textContent ?? "", byId("stacks").textContent ?? ""),
).render();
byId("flame").focus();
