// A field of free text.
import { element, textBox } from "../dom.js";

export function draw(field, turn) {
  const box = textBox(turn.value ?? "", field.title, turn.set);
  box.setSelectionRange(box.value.length, box.value.length);
  const empty = field.optional ? " Leave it empty if there is none." : "";
  const help = element("small", {}, `One sentence, at most ${field.maxWords} words.${empty}`);
  return { node: element("div", {}, box, help), start: box };
}

export const settle = (field, value) => (field.optional && !value?.trim() ? "none" : value);

export const describe = (_field, value) => value;

export const fault = (_field, value) => (value?.trim() ? "" : "needs a sentence");
