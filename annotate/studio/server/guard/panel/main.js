// The panel's page: one round's tasks, one after another.
import { byId, element } from "./dom.js";
import { Editor } from "./editor.js";
import { hasLocalCopy, Saver } from "./saving.js";
import { Refusal, request, setup } from "./server.js";

const PAGE = `/projects/${setup.project}/data`;
const triedOut = new Set();
let tasks = [];
let saver = null;
let editor = null;
let busy = false;

function tell(sentence) {
  Object.assign(byId("notice"), { textContent: sentence, hidden: !sentence });
}

function showStatus(state, sentence) {
  Object.assign(byId("status"), { className: state, textContent: sentence });
}

function showMessage(...parts) {
  editor = null;
  byId("work").hidden = byId("opt-out").hidden = true;
  byId("message").hidden = false;
  byId("message").replaceChildren(...parts);
}

const hasUnsentChanges = (task) => task.done && (task.begun || hasLocalCopy(task.key));

function showProgress(current) {
  const firstIds = new Map();
  for (const { id, title } of tasks) firstIds.set(title, Math.min(id, firstIds.get(title) ?? id));
  const options = tasks.map((task) => {
    let state = task.optedOut ? " (opted out)" : " ✓";
    if (hasUnsentChanges(task)) state = " (changed, not submitted)";
    const title = task.title + (firstIds.get(task.title) < task.id ? " (sent again)" : "");
    return element("option", { value: task.id }, title + (task.done ? state : ""));
  });
  byId("tasks").replaceChildren(...options);
  byId("tasks").value = current ?? "";
  const kept = tasks.filter((task) => !task.optedOut);
  const done = kept.filter((task) => task.done).length;
  Object.assign(byId("bar"), { max: kept.length || 1, value: done });
  byId("progress").textContent = `${done} of ${kept.length} submitted`;
}

async function showNotes() {
  const { rulings, replies } = await request("GET", `/tomkit/notes?project=${setup.project}`);
  const note = (title, text) => element("p.note", {}, element("b", {}, `${title}: `), text);
  const about = (reply) => tasks.find((task) => task.id === reply.task)?.title ?? reply.task;
  byId("notes").replaceChildren(
    ...rulings.map((ruling) =>
      note(ruling.field ? `Ruling on ${ruling.field}` : "Ruling", ruling.text),
    ),
    ...replies.map((reply) => note(`Your lead, on ${about(reply)}`, reply.text)),
  );
}

function edit() {
  const { sheet } = saver.task.data;
  byId("message").hidden = true;
  byId("work").hidden = byId("opt-out").hidden = false;
  tell(sheet.notice ?? "");
  editor = new Editor(setup.form, sheet, saver.answer, (changed) => saver.keep(changed));
}

/** Open the task with that id, or else the first that needs work. */
async function open(wanted) {
  tasks = await request("GET", `${PAGE}?tasks`);
  const next =
    tasks.find((task) => task.id === wanted) ??
    tasks.find(hasUnsentChanges) ??
    tasks.find((task) => !task.done && !triedOut.has(task.id));
  const task = next && (await request("GET", `/api/tasks/${next.id}`));
  saver?.close();
  saver = task ? new Saver(task, showStatus) : null;
  history.replaceState(null, "", `${setup.root}${PAGE}${task ? `?task=${task.id}` : ""}`);
  showProgress(task?.id);
  tell("");
  if (!task) {
    showStatus("good", "");
    showMessage(element("h1", {}, "You have no task left in this round."));
  } else if (!saver.optedOut) edit();
  else {
    const back = element("button", { onclick: edit }, "Show it, so that I can answer after all");
    showMessage(element("h1", {}, "You opted out of this dialogue."), back);
  }
  showNotes().catch(() => {}); // The notes on the screen stay, and the next task asks again.
}

/** Run one change of task at a time. The screen takes no input meanwhile. */
async function changeTask(change) {
  if (busy) return;
  const focused = document.activeElement;
  busy = true;
  try {
    await change();
  } catch (error) {
    tell(
      error instanceof Refusal
        ? error.message
        : "The next task could not be opened. Reload to try again.",
    );
    console.error(error);
  } finally {
    busy = false;
    byId("tasks").value = saver?.task.id ?? "";
    if (document.activeElement === document.body) focused?.focus();
  }
}

function submit(optOut) {
  if (busy || !editor || !(optOut || editor.isReady())) return;
  changeTask(async () => {
    editor.clock();
    const trouble = await saver.submit(optOut);
    const { isGone } = saver;
    if (trouble && !isGone) return tell(`Not submitted. ${trouble} Your answer is still here.`);
    if (setup.trial) triedOut.add(saver.task.id);
    await open();
    if (isGone) tell("That task is no longer yours to do, so it was left out.");
  });
}

byId("submit").onclick = () => submit(false);
byId("confirm").onclick = () => editor.confirm();
byId("opt-out").onclick = () =>
  confirm("Leave out this dialogue? You need no reason.") && submit(true);
byId("help").onclick = () => byId("instructions").showModal();
byId("tasks").onchange = ({ target }) => {
  const wanted = Number(target.value);
  changeTask(async () => {
    await saver?.flush();
    if (saver?.isAtRisk) tell("This task is not saved yet, so it stays open.");
    else await open(wanted);
  });
};

addEventListener("keydown", (event) => {
  if (!editor || byId("instructions").open || event.isComposing || event.target.matches("select"))
    return;
  const command = event.ctrlKey || event.metaKey;
  if (busy) return command || event.preventDefault();
  if (event.key === "Enter" && event.repeat) return event.preventDefault(); // It would confirm unread turns.
  if (command && event.key === "Enter") submit(false);
  else if (command || event.altKey) return;
  else if (event.key === "?" && !event.target.matches("textarea, input")) byId("help").click();
  else if (!editor.press(event)) return;
  event.preventDefault();
});
addEventListener("click", (event) => busy && event.stopPropagation(), true);
addEventListener("beforeunload", (event) => saver?.isAtRisk && event.preventDefault());
document.addEventListener("visibilitychange", () => {
  editor?.clock();
  if (document.hidden) saver?.flush();
});
setInterval(() => editor?.clock(), 5000); // So that only sleep leaves a long gap between two calls.

// These two are tomkit's own rendering of the lead's Markdown, in which HTML is escaped.
byId("definitions").innerHTML = setup.form.definitions;
byId("instructions").lastElementChild.innerHTML = setup.instructions;

// The instructions hold any warning about the content, so no dialogue is shown before them.
const readMark = `tomkit:${setup.account}:instructions:${setup.project}`;
if (!(readMark in localStorage)) {
  byId("instructions").showModal();
  await new Promise((resolve) => byId("instructions").addEventListener("close", resolve));
  localStorage.setItem(readMark, "read");
}
await changeTask(() => open(Number(new URLSearchParams(location.search).get("task"))));
