// One task's answer, and the rules for filling it in. It draws nothing.
import { KINDS } from "./fields/kinds.js";

const inOrder = (value) =>
  typeof value === "object"
    ? (Array.isArray(value) ? [...value] : Object.entries(value)).sort()
    : value;

const sameValue = (one, other) => JSON.stringify(inOrder(one)) === JSON.stringify(inOrder(other));

export class Sheet {
  /** `shown` is the task's data, and `onChange` is called with the number of a turn that changed. */
  constructor(form, shown, answer, onChange) {
    Object.assign(this, { shown, answer, onChange, steps: shown.steps });
    this.fields = new Map(form.fields.map((field) => [field.name, field]));
    answer.turns ??= {};
    answer.reached ??= 0;
    answer.at ??= 0;
  }

  /** Whether a judge gives one verdict on the whole dialogue. */
  get judgedWhole() {
    return Boolean(this.shown.copies);
  }

  /** The index of the last step that may be seen. */
  get lastVisible() {
    return this.shown.laterShown ? this.steps.length - 1 : this.answer.reached;
  }

  entry(step) {
    this.answer.turns[step.turn] ??= { values: {} };
    return this.answer.turns[step.turn];
  }

  /** The object that holds a judge's verdict on a step. */
  judged(step) {
    return this.judgedWhole ? this.answer : this.entry(step);
  }

  /** The fields to fill in at a step. A judge has some only while editing a copy. */
  fieldsAt(step) {
    if (step.answers && this.judged(step).verdict?.choice !== "other") return [];
    return step.fields.map((name) => {
      const field = this.fields.get(name);
      const options = step.options?.[name]?.map((text) => ({ value: text, title: text }));
      return options ? { ...field, kind: "choice", options } : field;
    });
  }

  /** Set a value. A ranking stays possible, and the turns that only repeated the value follow. */
  set(number, name, value) {
    const field = this.fields.get(name);
    const { values } = this.answer.turns[number];
    const siblings = this.siblingsOf(field);
    const followers = this.#followers(number, [field, ...siblings]);
    const changes = { [name]: value };
    // The item that had the chosen option gets this one's old option.
    const other = siblings.find((one) => values[one.name] === value);
    if (other && field.distinct.includes(value)) changes[other.name] = values[name];
    for (const turn of [number, ...followers])
      for (const [key, own] of Object.entries(changes)) this.#put(turn, key, structuredClone(own));
  }

  /** Fill a step's empty fields that carry with the values that its speaker held before. */
  carryInto(step) {
    for (const [name, from] of Object.entries(step.carriesFrom ?? {})) {
      const held = this.answer.turns[from]?.values[name];
      if (held !== undefined) this.entry(step).values[name] ??= structuredClone(held);
    }
  }

  /** What the speaker held at their turn before, in words, if the field carries. */
  heldBefore(step, field) {
    const from = step.carriesFrom?.[field.name];
    const held = this.answer.turns[from]?.values[field.name];
    return held !== undefined && `at turn ${from}: ${KINDS[field.kind].describe(field, held)}`;
  }

  /** The other items of the ranking that a field belongs to. */
  siblingsOf(field) {
    const all = [...this.fields.values()];
    return all.filter((one) => field.partOf && one.partOf === field.partOf && one.name !== field.name);
  }

  /** The text of a turn that may be seen, in which a link's quotation must stand. */
  textOf(number) {
    const { leadIn, length } = this.shown.turnShape;
    const start = leadIn + (number - 1) * length;
    return this.shown.messages
      .slice(start, start + length)
      .map(([, text]) => text)
      .join("\n");
  }

  #put(number, name, value) {
    const entry = this.answer.turns[number];
    if (JSON.stringify(entry.values[name]) === JSON.stringify(value)) return;
    entry.values[name] = value;
    if (number < this.steps[this.answer.reached].turn) entry.hindsight = true;
    this.onChange(number);
  }

  /** The speaker's next turns that repeat all these fields' values, up to the first that differs. */
  #followers(number, fields) {
    const valueAt = (turn, { name }) => this.answer.turns[turn]?.values[name];
    const repeats = (turn) =>
      fields.every((one) => sameValue(valueAt(turn, one), valueAt(number, one))) &&
      fields.some((one) => valueAt(turn, one) !== undefined);
    const found = [];
    const key = fields[0].partOf ?? fields[0].name;
    for (const step of fields[0].carries ? this.steps : []) {
      if (step.carriesFrom?.[fields[0].name] !== (found.at(-1) ?? number)) continue;
      const entry = this.entry(step);
      // A change stays the turn's own, even if a slip at an earlier turn makes the two equal.
      if (!repeats(step.turn) && fields.some((one) => valueAt(step.turn, one) !== undefined))
        entry.changes = { ...entry.changes, [key]: true };
      if (!repeats(step.turn) || entry.changes?.[key]) break;
      found.push(step.turn);
    }
    return found;
  }

  /** A control's view of one field at one step. */
  view(step, field) {
    const { values } = this.entry(step);
    const track = (wanted) =>
      Object.entries(this.answer.turns)
        .map(([number, entry]) => [Number(number), entry.values[field.name]])
        .filter(([number, value]) => value !== undefined && wanted(number));
    const { leadIn = 0, length = 1 } = this.shown.turnShape ?? {};
    return {
      step,
      lastTurn: Math.floor((this.shown.messages.length - leadIn) / length),
      textOf: (number) => this.textOf(number),
      get value() {
        return values[field.name];
      },
      set: (value) => this.set(step.turn, field.name, value),
      setAt: (number, value) => this.set(number, field.name, value),
      earlier: () => track((number) => number < step.turn),
      later: () => track((number) => number > step.turn),
    };
  }

  settle(step, field) {
    const { settle } = KINDS[field.kind];
    if (settle) this.set(step.turn, field.name, settle(field, this.entry(step).values[field.name]));
  }

  faultOf(step, field) {
    const view = this.view(step, field);
    return KINDS[field.kind].fault(field, view.value, view);
  }

  /** What a step lacks, as { name, sentence }, or undefined if it is whole. */
  faultAt(step) {
    if (step.answers && !this.judged(step).verdict)
      return { name: "", sentence: "Give a verdict." };
    const field = this.fieldsAt(step).find((one) => this.faultOf(step, one));
    return field && { name: field.name, sentence: `${field.title} ${this.faultOf(step, field)}.` };
  }

  /** The index of the first step that stands in the way of Submit, or -1. */
  firstOpen() {
    if (
      this.steps.some((step) => step.answers && this.judged(step).verdict?.choice === "discard")
    ) {
      for (const step of this.steps) this.judged(step).verdict ??= { choice: "discard" };
      return this.steps.findIndex((step) => this.faultAt(step));
    }
    return this.steps.findIndex(
      (step) => this.faultAt(step) || !(this.judgedWhole || this.entry(step).confirmed),
    );
  }

  /** Replace the judge's copy by a competing answer's values. */
  startFrom(step, index) {
    const track = (this.shown.copies ?? step.copies)[index];
    for (const own of this.judgedWhole ? this.steps : [step]) {
      const given = Object.entries(structuredClone(track[own.turn] ?? {}));
      this.entry(own).values = Object.fromEntries(given.filter(([, value]) => value !== null));
    }
    this.judged(step).copied = index;
  }

  /** The lines that stand beside a step in the dialogue. */
  summary(step) {
    const { values, flags = [] } = this.entry(step);
    const fields = this.fieldsAt(step).filter((field) => values[field.name] !== undefined);
    const ledgers = this.fieldsAt(step).filter((field) => field.kind === "beliefs");
    const lines = fields.map((field) => {
      const value = values[field.name];
      if (field.question) return `${field.title}: ${value}`;
      const text = KINDS[field.kind].describe(field, value);
      if (text && field.kind === "beliefs" && ledgers.length > 1) return `${field.title}:\n${text}`;
      return field.name.includes(".") ? `${field.title} = ${text}` : text;
    });
    return [...lines, ...flags.map((flag) => `⚑ ${flag}`)].filter(Boolean);
  }
}
