// A field that takes several of its options. A key ticks one, or takes its tick away.
import { optionList } from "./options.js";

const NONE = { value: null, title: "None of these" };

export function draw(field, turn) {
  const ticked = turn.value ?? [];

  function toggle(value) {
    const next = ticked.includes(value)
      ? ticked.filter((other) => other !== value)
      : [...ticked, value];
    if (value === NONE.value) turn.set([]);
    else turn.set(next.length ? next : undefined);
    turn.redraw();
  }

  const isOn = (value) =>
    value === NONE.value ? turn.value?.length === 0 : ticked.includes(value);
  return optionList(field.allowNone ? [...field.options, NONE] : field.options, isOn, toggle);
}

export const describe = (_field, value) => value.join(", ") || "none";

export const fault = (field, value) =>
  value?.length || (value && field.allowNone) ? "" : "needs a tick";
