// A field of free text.
import { element, textBox } from "../dom.js";

export function draw(field, turn) {
  const box = textBox(turn.value ?? "", field.title, turn.set);
  box.setSelectionRange(box.value.length, box.value.length);
  const help = element("small", {}, `One sentence, at most ${field.maxWords} words.`);
  return { node: element("div", {}, box, help), start: box };
}

export const describe = (_field, value) => value;

export const fault = (_field, value) => (value?.trim() ? "" : "needs a sentence");
