// The screen of one task: the current turn's fields, and how keys move through them.
import { byId, capital, element, textBox } from "./dom.js";
import { KINDS } from "./fields/kinds.js";
import { Sheet } from "./sheet.js";
import { Transcript } from "./transcript.js";
import { drawVerdict } from "./verdict.js";

const VERDICT = { name: "", title: "Verdict" };
const TYPING = "textarea, select, input[type=search]";

// In a tab that is in sight, a timer is this late only if the computer slept.
const ASLEEP_SECONDS = 60;

export class Editor {
  /** `keep(changed)` stores the answer. `changed` is false if only the place or the time moved. */
  constructor(form, shown, answer, keep) {
    Object.assign(this, { form, answer, keep, sections: new Map(), since: null });
    this.sheet = new Sheet(form, shown, answer, (number) => this.#changed(number));
    this.places = new Map(shown.steps.map((step, at) => [step.turn, at]));
    this.transcript = new Transcript(byId("dialogue"), this.sheet, (at) => this.#revisit(at));
    this.#open(answer.at);
  }

  get step() {
    return this.sheet.steps[this.answer.at];
  }

  /** Add the time since the last call to the current turn. Hidden tabs and sleep are left out. */
  clock() {
    const entry = this.sheet.entry(this.step);
    const passed = this.since === null ? 0 : (performance.now() - this.since) / 1000;
    const worked = passed > ASLEEP_SECONDS ? 0 : passed;
    entry.seconds = Math.round(((entry.seconds ?? 0) + worked) * 1000) / 1000;
    this.since = document.hidden ? null : performance.now();
  }

  /** Act on a key, and tell whether it was used. */
  press({ key, target, shiftKey, repeat }) {
    const sections = [...this.sections.values()];
    if (target === document.body) return this.#refocus(key);
    const current = sections.find(({ node }) => node.contains(target));
    const typing = target.matches(TYPING);
    if (key === "Enter") {
      if (target.matches("button:not([tabindex='-1']), a, summary") || shiftKey) return false;
      if (!current?.control.enter?.(target)) this.#enter(current?.field);
    } else if (key === "Escape") (current ?? sections[0]).node.focus();
    else if (key === "PageUp" || (key === "ArrowUp" && !typing)) this.#revisit(this.answer.at - 1);
    else if (key === "PageDown" || (key === "ArrowDown" && !typing))
      this.#revisit(this.answer.at + 1);
    else return !typing && !repeat && Boolean(current?.control.press?.(key));
    return true;
  }

  /** Confirm the current turn and show the next, or point at what it lacks. */
  confirm() {
    if (!this.#accept()) return;
    const next = this.answer.at + 1;
    if (next < this.sheet.steps.length) {
      this.#open(next);
      this.keep(false);
    } else byId("submit").focus();
  }

  /** Tell whether the answer can be submitted. If it cannot, show the first turn in the way. */
  isReady() {
    if (!this.#accept()) return false;
    const open = this.sheet.firstOpen();
    if (open < 0) return true;
    this.#open(open);
    byId("fault").textContent =
      `Not submitted. ${this.sheet.faultAt(this.step)?.sentence ?? "Confirm this turn."}`;
    return false;
  }

  /** Bring the focus back from a click on the page, and press the key there. */
  #refocus(key) {
    if (key === "Tab") return false;
    this.#focus(this.sections.keys().next().value);
    return this.press({ key, target: document.activeElement });
  }

  #accept() {
    for (const field of this.sheet.fieldsAt(this.step)) this.sheet.settle(this.step, field);
    const fault = this.sheet.faultAt(this.step);
    byId("fault").textContent = fault?.sentence ?? "";
    if (fault) this.#focus(fault.name);
    else if (!this.sheet.entry(this.step).confirmed) {
      this.sheet.entry(this.step).confirmed = true;
      this.#changed(this.step.turn);
    }
    return !fault;
  }

  #enter(field) {
    const fields = this.sheet.fieldsAt(this.step);
    const place = fields.findIndex((one) => one.name === field?.name);
    if (place >= 0) this.sheet.settle(this.step, field);
    const stays = place >= 0 && this.sheet.faultOf(this.step, field);
    const empty = fields.slice(place + 1).find((one) => this.sheet.faultOf(this.step, one));
    if (stays) byId("fault").textContent = `${field.title} ${stays}.`;
    else if (empty) this.#focus(empty.name);
    else this.confirm();
  }

  #moveOn(field) {
    const fields = this.sheet.fieldsAt(this.step);
    const next = fields[fields.findIndex((one) => one.name === field.name) + 1];
    for (const one of [...this.sheet.siblingsOf(field), field])
      if (this.sections.has(one.name)) this.#redraw(one);
    // Whoever corrects one of several drafts presses Enter next, which must confirm this turn.
    if (next) this.#focus(next.name);
    else if (fields.length === 1 || !this.filledOnOpening.has(field.name)) this.confirm();
  }

  #revisit(at) {
    if (at < 0 || at > this.sheet.lastVisible) return;
    this.#open(at);
    this.keep(false);
  }

  #changed(number) {
    this.clock();
    this.transcript.update(this.places.get(number));
    byId("fault").textContent = "";
    this.keep(true);
  }

  #open(at) {
    this.clock();
    this.answer.at = at;
    this.answer.reached = Math.max(this.answer.reached, at);
    this.sheet.carryInto(this.step);
    const filled = Object.entries(this.sheet.entry(this.step).values);
    this.filledOnOpening = new Set(filled.flatMap(([name, own]) => (own === undefined ? [] : name)));
    this.transcript.show(at);
    const fields = [...(this.step.answers ? [VERDICT] : []), ...this.sheet.fieldsAt(this.step)];
    this.sections.clear();
    const place =
      this.sheet.steps.length > 1 &&
      element("small", {}, ` (${at + 1} of ${this.sheet.steps.length})`);
    const title = element("h1", {}, `Turn ${this.step.turn}`, place);
    byId("form").replaceChildren(
      title,
      ...fields.map((field) => this.#section(field)),
      this.#doubts(),
    );
    byId("fault").textContent = "";
    this.#focus((fields.find((field) => field !== VERDICT) ?? VERDICT).name);
  }

  #section(field) {
    const control = field === VERDICT ? this.#verdict() : this.#control(field);
    const notes = this.step.notes?.[field.name];
    const hint = field.question ?? this.sheet.heldBefore(this.step, field);
    const node = element(
      "section",
      { tabIndex: control.start ? -1 : 0, role: "group", ariaLabel: field.title },
      notes && element("p.note", {}, notes.join("\n")),
      element("h2", {}, field.title, hint && element("span", {}, ` ${hint}`)),
      control.node,
    );
    this.sections.set(field.name, { field, node, control });
    return node;
  }

  #control(field) {
    const moves = { moveOn: () => this.#moveOn(field), redraw: () => this.#redraw(field) };
    return KINDS[field.kind].draw(field, Object.assign(this.sheet.view(this.step, field), moves));
  }

  #verdict() {
    return drawVerdict(this.sheet, this.step, (verdict) => {
      if (this.sheet.judgedWhole) for (const at of this.places.values()) this.transcript.update(at);
      else if (this.answer.at < this.answer.reached) this.sheet.entry(this.step).hindsight = true;
      this.#changed(this.step.turn);
      this.#open(this.answer.at);
      if (verdict.choice === "candidate" && !this.sheet.judgedWhole) this.confirm();
    });
  }

  #redraw(field) {
    const old = this.sections.get(field.name).node;
    const node = this.#section(field);
    old.replaceWith(node);
    this.#focus(field.name);
    return node;
  }

  #focus(name) {
    const { node, control } = this.sections.get(name);
    (control.start ?? node).focus();
  }

  /** Draw the current turn's flags and comment. */
  #doubts() {
    const { turn } = this.step;
    const entry = this.sheet.entry(this.step);
    const ticks = this.form.flags.map((flag) => {
      const box = element("input", {
        type: "checkbox",
        checked: Boolean(entry.flags?.includes(flag)),
      });
      box.onchange = () => {
        entry.flags = (entry.flags ?? [])
          .filter((other) => other !== flag)
          .concat(box.checked ? [flag] : []);
        this.#changed(turn);
      };
      return element("label", {}, box, capital(flag));
    });
    const comment = textBox(entry.comment ?? "", "Comment", (text) => {
      entry.comment = text;
      this.#changed(turn);
    });
    comment.placeholder = "Comment or question";
    return element("div.doubts", {}, ...ticks, comment);
  }
}
