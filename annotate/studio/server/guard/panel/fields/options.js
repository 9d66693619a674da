// A list of options with a key each, and a filter if it is long.
import { element, keyButton } from "../dom.js";

const KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm";
const LONG = 12;

/** Give each value its key. Digits stand for themselves and "-" for -1. Too many get no keys. */
export function keysFor(values) {
  if (values.every((value) => /^(\d|-1)$/.test(value))) {
    return values.map((value) => String(value)[0]);
  }
  // Among other numbers a digit would pick a different one, so they get letters.
  const keys = values.every(Number.isInteger) ? KEYS.slice(10) : KEYS;
  return values.length <= keys.length ? [...keys.slice(0, values.length)] : [];
}

/** Draw options as a control. `isOn` says which are chosen, and `pick` is told of a choice. */
export function optionList(options, isOn, pick) {
  const keys = keysFor(options.map((option) => option.value));
  const buttons = options.map((option, at) =>
    keyButton({ ...option, key: keys[at], pressed: isOn(option.value) }, () => pick(option.value)),
  );
  const list = element("div.options", {}, ...buttons);
  const filter = element("input.filter", { type: "search", ariaLabel: "Filter the options" });
  filter.placeholder = keys.length ? "Press / to filter" : "Type to filter, then press Enter";
  filter.tabIndex = keys.length ? -1 : 0;

  function bestMatch() {
    const typed = filter.value.trim().toLowerCase();
    const titles = options.map((option) => option.title.toLowerCase());
    const tests = [
      (title) => title === typed,
      (title) => title.startsWith(typed),
      (title) => title.includes(typed),
    ];
    return typed ? tests.map((test) => titles.findIndex(test)).find((at) => at >= 0) : undefined;
  }

  filter.oninput = () => {
    const best = bestMatch();
    buttons.forEach((button, at) => {
      button.hidden = !options[at].title.toLowerCase().includes(filter.value.trim().toLowerCase());
      button.classList.toggle("best", at === best);
    });
  };

  return {
    node: element("div", {}, options.length > LONG && filter, list),
    start: keys.length ? null : filter,
    press(key) {
      if (key === "/" && filter.isConnected) filter.focus();
      else if (keys.includes(key.toLowerCase()))
        pick(options[keys.indexOf(key.toLowerCase())].value);
      else return false;
      return true;
    },
    enter(target) {
      if (target !== filter || !filter.value.trim()) return false;
      if (bestMatch() !== undefined) pick(options[bestMatch()].value);
      return true;
    },
  };
}
