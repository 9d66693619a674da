// The dialogue on the left, with each turn's labels beside it. Later turns are not in the page.
import { element } from "./dom.js";
import { answersTable, verdictText } from "./verdict.js";

const CHUNK = 50;

const message = ([speaker, text, opens]) =>
  element(opens ? "p.opening" : "p.reply", {}, element("b", {}, `${speaker}: `), text);

const setting = (title, text) =>
  text && element("p.setting", {}, element("b", {}, `${title}: `), text);

function sideBySide(sides) {
  const columns = sides.map((side, at) => {
    const response = element(
      "p.response",
      {},
      element("b", {}, `Response ${"AB"[at]}`),
      side.response,
    );
    return element("div", {}, ...side.messages.map(message), response);
  });
  return element("div.sides", {}, ...columns);
}

export class Transcript {
  constructor(node, sheet, goTo) {
    Object.assign(this, { node, sheet, goTo, rows: [], told: 0 });
    const { goal, background } = sheet.shown;
    node.replaceChildren(
      ...[setting("Goal", goal), setting("Background", background)].filter(Boolean),
    );
  }

  /** Show every step that may be seen, and mark one as the current. */
  show(current) {
    while (this.rows.length <= this.sheet.lastVisible) this.#add(this.rows.length);
    this.current?.removeAttribute("aria-current");
    this.current = this.rows[current];
    this.current.ariaCurrent = "step";
    this.current.scrollIntoView({ block: "center" });
  }

  /** Write a step's labels again, if it is shown. */
  update(at) {
    const step = this.sheet.steps[at];
    const row = this.rows[at];
    if (!row || this.sheet.shown.sides) return;
    const chosen =
      step.answers && !this.sheet.judgedWhole && verdictText(this.sheet.entry(step).verdict);
    row.querySelector("output").textContent = [chosen, ...this.sheet.summary(step)]
      .filter(Boolean)
      .join("\n");
    row.classList.toggle("confirmed", Boolean(this.sheet.entry(step).confirmed));
  }

  #add(at) {
    const { messages, sides, steps } = this.sheet.shown;
    const step = steps[at];
    // The browser skips the layout of chunks that are out of sight.
    if (at % CHUNK === 0) this.node.append(element("div.chunk"));
    const said = element("div", {}, ...messages.slice(step.start, step.end).map(message));
    const row = sides
      ? sideBySide(sides)
      : element(
          "div.turn",
          { onclick: () => this.goTo(at) },
          element("b", {}, String(step.turn)),
          said,
          element("output"),
        );
    if (step.answers) row.append(answersTable(step.answers));
    const before = messages.slice(this.told, step.start).map(message);
    const after = at === steps.length - 1 ? messages.slice(step.end).map(message) : [];
    this.node.lastChild.append(...before, row, ...after);
    this.told = step.end;
    this.rows.push(row);
    this.update(at);
  }
}
