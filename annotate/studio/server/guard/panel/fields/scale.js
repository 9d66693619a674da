// A field that scores each of several items. A digit scores the marked row and marks the next.
import { element, keyButton } from "../dom.js";
import { keysFor } from "./options.js";

export function draw(field, turn) {
  const keys = keysFor(field.levels);
  let marked = 0;

  const rows = field.items.map((item, at) => {
    const levels = field.levels.map((level, place) => {
      const option = {
        title: String(level),
        key: keys[place],
        pressed: turn.value?.[item.value] === level,
      };
      return keyButton(option, () => score(at, level));
    });
    return element("div.row", { title: item.hint }, element("span", {}, item.title), ...levels);
  });

  function mark(at) {
    marked = (at + rows.length) % rows.length;
    for (const row of rows) row.classList.toggle("marked", row === rows[marked]);
    rows[marked].scrollIntoView({ block: "nearest" });
  }

  function score(at, level) {
    turn.set({ ...turn.value, [field.items[at].value]: level });
    rows[at].querySelectorAll("button").forEach((button, place) => {
      button.ariaPressed = String(field.levels[place] === level);
    });
    mark(at + 1);
  }

  function press(key) {
    const places = rows.map((_, step) => (marked + 1 + step) % rows.length);
    const named = places.find((at) => field.items[at].title[0].toLowerCase() === key.toLowerCase());
    if (keys.includes(key)) {
      score(marked, field.levels[keys.indexOf(key)]);
      if (marked === 0) turn.moveOn();
    } else if (key === "ArrowRight") mark(marked + 1);
    else if (key === "ArrowLeft") mark(marked - 1);
    else if (named !== undefined) mark(named);
    else return false;
    return true;
  }

  mark(0);
  const blank = field.blankIsZero ? " A blank row counts as 0." : "";
  const help = element("small", {}, `Left, Right or an item's first letter marks a row.${blank}`);
  return { node: element("div", {}, help, element("div.rows", {}, ...rows)), press };
}

export function settle(field, value) {
  if (!field.blankIsZero) return value;
  return Object.fromEntries(field.items.map((item) => [item.value, value?.[item.value] ?? 0]));
}

export function describe(field, value) {
  const silent = field.levels[0] === 0 ? 0 : null;
  const scored = Object.entries(value).filter(([, score]) => score !== null && score !== silent);
  return scored.map((pair) => pair.join(" ")).join(", ") || "all zero";
}

export function fault(field, value) {
  const blank = field.items.find((item) => typeof value?.[item.value] !== "number");
  return blank ? `needs a score for ${blank.title}` : "";
}
