"use strict";
// The list of turns. Its filters stand in the address, as in #turns?field=desire&show=differing.
const PAGE = 20;
const data = JSON.parse(document.getElementById("turn-data").textContent);
const form = document.getElementById("filters");
const list = document.getElementById("listed");
const more = document.getElementById("more");
const words = (codes) => codes.map((code) => data.texts[code]);

const turns = data.turns.map(([[dialogue, turn, said, start, end], answers, differing, notes]) => ({
  dialogue: data.texts[dialogue],
  turn: data.texts[turn],
  said: data.dialogues[said],
  start,
  end,
  answers: answers.map(([head, ...fields]) => {
    const [annotator, work, round, ...marks] = words(head);
    const given = fields.map(words).map(([name, text, ...labels]) => [name, { text, labels }]);
    return { annotator, work, round, marks, fields: new Map(given) };
  }),
  differing: differing.map(words),
  notes: notes.map(words).map(([kind, author, text, place]) => ({ kind, author, text, place })),
}));
const isRemark = (note) => note.kind === "comment" || note.kind === "flag";
const whole = new Map(
  turns
    .filter((turn) => !turn.turn)
    .map(({ dialogue, notes }) => [dialogue, notes.map((n) => ({ ...n, place: `${n.place}, whole dialogue` }))]),
);
let found = [];

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text ?? "";
  if (className) made.className = className;
  return made;
}

function offer(name, values, chosen, title = (value) => value) {
  const select = form.elements[name];
  const sorted = [...new Set([...values, chosen])].filter(Boolean);
  sorted.sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
  select.replaceChildren(new Option("any", ""), ...sorted.map((v) => new Option(title(v), v)));
  select.value = chosen ?? "";
  select.parentElement.hidden = !sorted.length;
}

// Two answers of one kind of work: one with the label and one with the other in its place.
function paired(answers, field, { label, other, annotator }) {
  const holds = (answer, name) => answer.fields.get(field)?.labels.includes(name);
  const only = (answer, a, b) => holds(answer, a) && (a === b || !holds(answer, b));
  const meet = (a, b) => a !== b && a.work === b.work;
  const theirs = (a, b) => !annotator || a.annotator === annotator || b.annotator === annotator;
  const seconds = answers.filter((answer) => only(answer, other, label));
  return answers.some((a) => only(a, label, other) && seconds.some((b) => meet(a, b) && theirs(a, b)));
}

function matches(turn, query) {
  const { field, label, other, annotator, work, show, dialogue } = query;
  if (dialogue && turn.dialogue !== dialogue) return false;
  if (query.turn && (turn.turn || "all") !== query.turn) return false;
  const answers = turn.answers.filter((a) => (work ? a.work === work : a.work !== "draft"));
  const own = answers.filter((a) => !annotator || a.annotator === annotator);
  const notes = turn.notes.filter((note) => !annotator || note.author === annotator);
  const fields = [...new Set(own.flatMap((a) => [...a.fields.keys()]))].filter((name) => {
    if (field && name !== field) return false;
    if (label && other) return paired(answers, name, query);
    return !label || own.some((a) => a.fields.get(name)?.labels.includes(label));
  });
  if (!fields.length && (field || label || work || !notes.length)) return false;
  if (show === "remarks") return notes.some(isRemark);
  if (show?.startsWith("rule ")) return notes.some((note) => note.kind === show.slice(5));
  if (show !== "differing") return !show || own.some((a) => a.marks.includes(show));
  return turn.differing.some(([name, kind]) => {
    if (!fields.includes(name) || !own.some((a) => a.work === kind && a.fields.has(name))) return false;
    const given = answers.filter((a) => a.work === kind && a.fields.has(name));
    return !label || other || new Set(given.map((a) => partOf(a.fields.get(name), label))).size > 1;
  });
}

// What an answer says of one label. Of a scale's item that is its score, which is a label too.
const partOf = (given, label) =>
  given.labels.filter((name) => name === label || name.startsWith(`${label} = `)).join();

function answerTable(turn, answers, names) {
  const table = element("table");
  const head = table.createTHead().insertRow();
  head.append(element("th"), ...names.map((name) => element("th", name)));
  const body = table.createTBody();
  for (const answer of answers) {
    const row = body.insertRow();
    const about = answer.work === "draft" ? [] : [data.works[answer.work], answer.round];
    row.append(element("th", answer.annotator));
    row.firstChild.append(element("div", about.filter(Boolean).join(", "), "note"));
    for (const name of names) {
      const apart = turn.differing.some(([field, work]) => field === name && work === answer.work);
      row.append(element("td", answer.fields.get(name)?.text, apart ? "apart" : ""));
    }
  }
  return table;
}

function card(turn) {
  const made = element("section", "", "turn");
  const unit = turn.said.length && words(turn.said[0])[0] ? "turn " : "";
  made.append(element("h4", [turn.dialogue, turn.turn && unit + turn.turn].filter(Boolean).join(", ")));
  const from = turn.end ? Math.max(turn.start - data.history, 0) : 0;
  turn.said.slice(from, turn.end || undefined).map(words).forEach(([speaker, text], at) => {
    const line = element("p", speaker ? ` ${text}` : text, turn.end && from + at >= turn.start ? "said now" : "said");
    if (speaker) line.prepend(element("b", `${speaker}:`));
    made.append(line);
  });
  const rated = (answer) => answer.work.startsWith("rating");
  const [labelled, ratings] = [turn.answers.filter((a) => !rated(a)), turn.answers.filter(rated)];
  // A rubric is long, so a card has the criterion that was asked for, or else the disputed ones.
  const asked = form.elements.field.value;
  const wanted = (name) => (asked ? name === asked : turn.differing.some(([field]) => field === name));
  for (const answers of [labelled, ratings]) {
    let names = [...new Set(answers.flatMap((answer) => [...answer.fields.keys()]))];
    if (answers === ratings && (labelled.length || names.some(wanted))) names = names.filter(wanted);
    for (let at = 0; at < names.length; at += 5) {
      made.append(answerTable(turn, answers, names.slice(at, at + 5)));
    }
  }
  const onDialogue = turn.turn ? (whole.get(turn.dialogue) ?? []) : [];
  for (const note of [...turn.notes, ...onDialogue]) {
    const line = element("p", ` ${note.text}`, "remark");
    const about = [note.author, note.kind].filter(Boolean).join(", ");
    line.prepend(element("b", `${about}${note.place ? ` (${note.place})` : ""}:`));
    made.append(line);
  }
  return made;
}

function showMore() {
  const shown = list.children.length;
  list.append(...found.slice(shown, shown + PAGE).map(card));
  const rest = found.length - list.children.length;
  const total = `${found.length.toLocaleString("en")} found, the least agreed first`;
  document.getElementById("found").textContent = rest ? `${total}; ${list.children.length} shown.` : `${total}.`;
  more.hidden = !rest;
}

const known = { field: new Map(), annotator: new Set(), work: new Set() };
for (const turn of turns) {
  for (const answer of turn.answers.filter((a) => a.work !== "draft")) {
    known.annotator.add(answer.annotator);
    known.work.add(answer.work);
    for (const [name, given] of answer.fields) {
      if (!known.field.has(name)) known.field.set(name, new Set());
      for (const label of given.labels) known.field.get(name).add(label);
    }
  }
  for (const note of turn.notes.filter(isRemark)) known.annotator.add(note.author);
}
for (const rule of new Set(turns.flatMap((t) => t.notes.filter((n) => !isRemark(n)).map((n) => n.kind)))) {
  form.elements.show.append(new Option(`breaking ${rule}`, `rule ${rule}`));
}

function apply(query) {
  const labels = query.field ? [known.field.get(query.field) ?? []] : [...known.field.values()];
  offer("field", known.field.keys(), query.field);
  for (const name of ["label", "other"]) offer(name, labels.flatMap((own) => [...own]), query[name]);
  offer("annotator", known.annotator, query.annotator);
  offer("work", known.work, query.work, (work) => data.works[work] ?? work);
  offer("dialogue", [], query.dialogue);
  offer("turn", [], query.turn);
  form.elements.other.disabled = !query.label;
  form.elements.show.value = query.show ?? "";
  found = turns.filter((turn) => matches(turn, query));
  list.replaceChildren();
  showMore();
}

function follow() {
  if (!location.hash.startsWith("#turns?")) return false;
  apply(Object.fromEntries(new URLSearchParams(location.hash.slice("#turns?".length))));
  document.getElementById("turns").scrollIntoView();
  return true;
}

form.addEventListener("change", (event) => {
  if (event.target.name === "field") form.elements.label.value = form.elements.other.value = "";
  const query = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#turns?${new URLSearchParams(query)}`);
  apply(Object.fromEntries(query));
});
// A link that is followed twice leaves the address as it is, and must still lead here.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) follow();
});
more.addEventListener("click", showMore);
addEventListener("hashchange", follow);
if (!follow()) apply(turns.some((turn) => turn.differing.length) ? { show: "differing" } : {});
