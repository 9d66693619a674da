// A field that takes one of its options. A key picks one and moves on.
import { optionList } from "./options.js";

export function draw(field, turn) {
  return optionList(
    field.options,
    (value) => value === turn.value,
    (value) => {
      turn.set(value);
      turn.moveOn();
    },
  );
}

export const describe = (field, value) =>
  field.options.find((option) => option.value === value)?.title ?? "";

export const fault = (_field, value) => (value === undefined ? "needs an answer" : "");
