// A judge's part of the screen: the competing answers, and the verdict.
import { element, keyButton } from "./dom.js";

const letter = (index) => String.fromCharCode(65 + (index % 26)).repeat(1 + Math.floor(index / 26));

export function verdictText(verdict) {
  if (!verdict) return "";
  return {
    candidate: `Answer ${letter(verdict.answer)}`,
    other: "Your copy:",
    discard: "Discarded",
  }[verdict.choice];
}

/** Set competing answers side by side, with the lines marked in which they differ. */
export function answersTable(rows) {
  const line = ([text, differs]) =>
    element("div", {}, element(differs ? "mark" : "span", {}, text));
  const cell = (lines) => element("td", {}, ...lines.map(line));
  const heads = rows[0].cells.map((_, at) => element("th", {}, `Answer ${letter(at)}`));
  const body = rows.map((row) =>
    element("tr", {}, element("th", {}, row.title), ...row.cells.map(cell)),
  );
  return element("table", {}, element("tr", {}, element("th"), ...heads), ...body);
}

/** Draw the verdict as a control. Its only keys are digits, so stray words change nothing. */
export function drawVerdict(sheet, step, onVerdict) {
  const holder = sheet.judged(step);
  const { choice, answer } = holder.verdict ?? {};
  const count = step.answers[0].cells.length;

  function give(verdict) {
    holder.verdict = verdict;
    onVerdict(verdict);
  }

  function edit(at) {
    if (holder.copied !== at) {
      if (holder.copied !== undefined && !confirm(`Replace your copy by answer ${letter(at)}?`))
        return;
      sheet.startFrom(step, at);
    }
    give({ choice: "other", answer: at });
  }

  const buttons = [];
  for (const [kind, title] of [
    ["candidate", "Answer"],
    ["other", "Edit a copy of"],
  ]) {
    for (let at = 0; at < count; at++) {
      const key = buttons.length < 9 ? String(buttons.length + 1) : "";
      const option = {
        title: `${title} ${letter(at)}`,
        key,
        pressed: choice === kind && answer === at,
      };
      buttons.push(
        keyButton(option, () => (kind === "other" ? edit(at) : give({ choice: kind, answer: at }))),
      );
    }
  }
  const discard = keyButton({ title: "Discard the dialogue", pressed: choice === "discard" }, () =>
    give({ choice: "discard" }),
  );
  const scope = sheet.judgedWhole && element("small", {}, "It covers every turn of the dialogue.");
  return {
    node: element("div", {}, scope, element("div.options", {}, ...buttons, discard)),
    press(key) {
      const button = /^[1-9]$/.test(key) && buttons[key - 1];
      if (button) button.click();
      return Boolean(button);
    },
  };
}
