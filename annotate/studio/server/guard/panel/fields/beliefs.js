// A speaker's beliefs. A turn's value is what changed: { positive, raised, resolved }.
// Only a concern that is open at a turn is offered there, so no ledger can be impossible.
import { capital, element, keyButton, textBox } from "../dom.js";

const NOTHING = { positive: [], raised: [], resolved: [] };

/** List the concerns that are open when a turn begins, each with the turn that raised it. */
function openConcerns(field, turn) {
  const listed = (turn.step.open ?? []).filter((one) => (one.field ?? field.name) === field.name);
  const open = new Map(listed.map((concern) => [concern.id, concern]));
  for (const [number, change] of turn.earlier()) {
    for (const id of change.resolved) open.delete(id);
    for (const concern of change.raised) open.set(concern.id, { ...concern, since: number });
  }
  return [...open.values()];
}

/** Take back the later turn's tick that resolves a concern, if there is one. */
function forgetResolution(turn, id) {
  for (const [number, change] of turn.later()) {
    if (change.raised.some((concern) => concern.id === id)) return;
    const resolved = change.resolved.filter((other) => other !== id);
    if (resolved.length < change.resolved.length) turn.setAt(number, { ...change, resolved });
  }
}

export function draw(field, turn) {
  const now = () => turn.value ?? NOTHING;
  const change = (parts) => turn.set({ ...now(), ...parts });
  const actions = new Map();

  function action(option, act) {
    if (option.key) actions.set(option.key, act);
    return keyButton(option, act);
  }

  function line(text, label, write, remove) {
    const onclick = () => {
      remove();
      turn.redraw();
    };
    const button = element("button", { onclick, ariaLabel: `Delete this ${label}` }, "×");
    return element(
      "div.line",
      {},
      element("small", {}, capital(label)),
      textBox(text, label, write),
      button,
    );
  }

  function add(part, entry, label) {
    change({ [part]: [...now()[part], entry] });
    const boxes = [...turn.redraw().querySelectorAll("textarea")];
    boxes.findLast((box) => box.ariaLabel === label).focus();
  }

  const open = openConcerns(field, turn).map(({ id, text, since }, at) => {
    const pressed = now().resolved.includes(id);
    const state = pressed ? `${field.resolved} here` : `open${since ? ` since turn ${since}` : ""}`;
    return action(
      { title: `${text} (${state})`, key: at < 9 ? String(at + 1) : "", pressed },
      () => {
        change({
          resolved: pressed
            ? now().resolved.filter((other) => other !== id)
            : [...now().resolved, id],
        });
        forgetResolution(turn, id);
        turn.redraw();
      },
    );
  });

  const raised = now().raised.map(({ id, text }, at) =>
    line(
      text,
      field.concern,
      (typed) => change({ raised: now().raised.with(at, { id, text: typed }) }),
      () => {
        change({ raised: now().raised.toSpliced(at, 1) });
        forgetResolution(turn, id);
      },
    ),
  );

  const positive = now().positive.map((text, at) =>
    line(
      text,
      field.positive,
      (typed) => change({ positive: now().positive.with(at, typed) }),
      () => change({ positive: now().positive.toSpliced(at, 1) }),
    ),
  );

  const lastHeld = turn.earlier().at(-1)?.[1].positive ?? [];
  const keepable = lastHeld.filter((text) => !now().positive.includes(text));
  const keep = keepable.map((text, at) =>
    action({ title: `Still holds: ${text}`, key: "kjhg"[at] }, () => {
      change({ positive: [...now().positive, text] });
      turn.redraw();
    }),
  );

  const raise = () =>
    add("raised", { id: `new_${Math.random().toString(36).slice(2)}`, text: "" }, field.concern);
  const adders = [action({ title: `New ${field.concern}`, key: "n" }, raise)];
  if (field.positive) {
    adders.push(
      action({ title: `New ${field.positive}`, key: "p" }, () =>
        add("positive", "", field.positive),
      ),
    );
  }

  const help =
    open.length &&
    element("small", {}, `Pick each ${field.concern} that is ${field.resolved} here.`);
  const parts = [
    help,
    ...open,
    ...raised,
    ...positive,
    ...keep,
    element("div.options", {}, ...adders),
  ];
  return {
    node: element("div.beliefs", {}, ...parts),
    press(key) {
      actions.get(key)?.();
      return actions.has(key);
    },
    enter(target) {
      if (target.matches("textarea")) turn.redraw();
      return target.matches("textarea");
    },
  };
}

export function settle(_field, value = NOTHING) {
  return { ...value, positive: value.positive.filter((text) => text.trim()) };
}

export function describe(field, value) {
  const lines = [
    ...value.raised.map((concern) => `− ${concern.text}`),
    ...value.positive.map((text) => `+ ${text}`),
    ...value.resolved.map(() => `✓ ${field.concern} ${field.resolved}`),
  ];
  return lines.join("\n");
}

export function fault(field, value) {
  if (!value) return "needs a look";
  return value.raised.every((concern) => concern.text.trim())
    ? ""
    : `has a ${field.concern} without text`;
}
