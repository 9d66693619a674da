// A field of links to turns. Each link is a row: its target, and its type and quotation if any.
import { element, textBox } from "../dom.js";

const SNIPPET = 60;

function select(label, options, value, onChange) {
  const items = options.map(([own, title]) =>
    element("option", { selected: own === value }, title),
  );
  const node = element("select", { ariaLabel: label }, ...items);
  node.onchange = () => onChange(options[node.selectedIndex][0]);
  return node;
}

export function draw(field, turn) {
  const last = field.forward ? turn.lastTurn : turn.step.turn;
  const targets = Array.from({ length: last }, (_, at) => last - at).map((number) => [
    number,
    `${number}: ${turn.textOf(number).slice(0, SNIPPET)}`,
  ]);
  const types = [[null, "Choose a type"], ...field.types.map(({ value }) => [value, value])];

  function change(at, part) {
    turn.set(turn.value.map((link, place) => (place === at ? { ...link, ...part } : link)));
  }

  function replace(links) {
    turn.set(links);
    return turn.redraw();
  }

  function add() {
    const link = { turn: Math.max(turn.step.turn - 1, 1), type: null, quote: null };
    const node = replace([...(turn.value ?? []), link]);
    node.querySelector(".link:last-of-type select").focus();
  }

  function row(link, at) {
    const quote =
      field.quote &&
      textBox(link.quote ?? "", "Quoted words", (text) => change(at, { quote: text || null }));
    if (quote) quote.placeholder = "Words copied from that turn, if only some matter";
    const remove = () => replace(turn.value.filter((_, place) => place !== at));
    return element(
      "p.link",
      {},
      select("Target", targets, link.turn, (number) => change(at, { turn: number })),
      field.types.length > 0 && select("Type", types, link.type, (type) => change(at, { type })),
      quote,
      element("button", { type: "button", onclick: remove }, "Remove"),
    );
  }

  function press(key) {
    if (key === "+") add();
    return key === "+";
  }

  const adder = element("button", { type: "button", onclick: add }, "+ Add a link");
  const help = field.optional && element("small", {}, " A turn may have no link.");
  return { node: element("div", {}, ...(turn.value ?? []).map(row), adder, help), press };
}

export const settle = (field, value) => value ?? (field.optional ? [] : undefined);

export const describe = (_field, value) =>
  value
    .map((link) => [link.type, `→ ${link.turn}`, link.quote && `“${link.quote}”`])
    .map((parts) => parts.filter(Boolean).join(" "))
    .join("; ") || "no link";

export function fault(field, value, turn) {
  if (!value?.length) return field.optional ? "" : "needs a link";
  if (field.types.length && value.some((link) => !link.type)) return "needs a type for each link";
  const lost = value.find((link) => !turn.textOf(link.turn).includes(link.quote?.trim() ?? ""));
  return lost ? `quotes words that turn ${lost.turn} does not have` : "";
}
