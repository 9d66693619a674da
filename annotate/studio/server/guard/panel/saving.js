// Keeping one task's answer: in the browser at once, then as a draft on the server, until submitted.
// Every copy has a `revision`, and the newest copy opens. `edition` moves only when the answer does.
import { Refusal, request, setup } from "./server.js";

const PAUSE_MS = 400;
const RETRY_MS = 2000;
const OPT_OUT = {
  from_name: "opt_out",
  to_name: "exchange",
  type: "choices",
  value: { choices: ["opt_out"] },
};

const answerIn = (held) => held?.result?.find((item) => item.from_name === "answer")?.meta?.answer;
const localName = (key) => `tomkit:${setup.account}:${key}`;

export const hasLocalCopy = (key) => localName(key) in localStorage;

export class Saver {
  #timer = null;
  #queue = Promise.resolve();
  #local = false;
  #unsure = false;
  #trouble = "";

  /** `task` is the server's record. `report(state, sentence)` is told how safe the work is. */
  constructor(task, report) {
    Object.assign(this, { task, report, name: localName(task.data.key) });
    this.#note(task);
    const onServer = [task.predictions[0], ...task.annotations, ...task.drafts]
      .map(answerIn)
      .filter(Boolean);
    const newest = (copies) =>
      copies.reduce((best, one) => ((one.revision ?? 0) >= (best.revision ?? 0) ? one : best), {});
    const local = setup.trial ? null : JSON.parse(localStorage.getItem(this.name));
    this.sent = newest(onServer).revision ?? 0;
    this.answer = newest([...onServer, local].filter(Boolean));
    this.optedOut = task.annotations.some((one) =>
      one.result.some((item) => item.from_name === OPT_OUT.from_name),
    );
    this.submitted = structuredClone(answerIn(task.annotations[0]));
    this.#local = Boolean(local);
    this.#schedule(0);
    this.#tell();
  }

  get isSaved() {
    return setup.trial || (this.answer.revision ?? 0) <= this.sent;
  }

  /** Whether closing the page now would lose something. */
  get isAtRisk() {
    return !this.isSaved && !this.#local;
  }

  get #differs() {
    return (this.answer.edition ?? 0) !== (this.submitted?.edition ?? 0);
  }

  /** Keep the answer as it is now. Mere looking at a submitted answer keeps nothing. */
  keep(changed) {
    if (setup.trial || (!changed && this.submitted && !this.#differs)) return;
    this.answer.revision = Math.max((this.answer.revision ?? 0) + 1, Date.now());
    if (changed) this.answer.edition = this.answer.revision;
    try {
      localStorage.setItem(this.name, JSON.stringify(this.answer));
      this.#local = true;
    } catch {
      this.#local = false;
    }
    this.#schedule(PAUSE_MS);
    this.#tell();
  }

  /** Send the draft now, and tell whether the server then has all of it. */
  async flush() {
    await this.#attempt(async () => {
      if (this.isSaved) return;
      if (this.#unsure) await this.#refresh();
      const { revision } = this.answer;
      const body = this.#body();
      const patched =
        this.draft && (await request("PATCH", `/api/drafts/${this.draft}`, body, null));
      this.draft = (
        patched || (await request("POST", `/api/tasks/${this.task.id}/drafts`, body))
      ).id;
      this.sent = revision;
    });
    return this.isSaved;
  }

  /** Submit the answer, or an opt-out. Returns "" if it arrived, and otherwise why it did not. */
  async submit(optOut) {
    if (setup.trial) return "";
    return this.#attempt(async () => {
      await this.#refresh(); // An earlier try may have arrived although its reply did not.
      const answer = structuredClone(this.answer);
      const body = optOut ? { ...this.#body(), result: [OPT_OUT, this.#comments()] } : this.#body();
      if (this.annotation) await request("PATCH", `/api/annotations/${this.annotation}`, body);
      else await request("POST", `/api/tasks/${this.task.id}/annotations`, body);
      Object.assign(this, { sent: answer.revision ?? 0, submitted: answer });
      for (const draft of this.drafts)
        await request("DELETE", `/api/drafts/${draft}`, undefined, null);
      this.draft = undefined;
    });
  }

  /** Stop sending and reporting, because another task is on the screen. */
  close() {
    clearTimeout(this.#timer);
    this.report = null;
  }

  #note(task) {
    this.annotation = task.annotations[0]?.id;
    this.drafts = task.drafts.map((draft) => draft.id);
    this.draft = this.drafts[0];
  }

  async #refresh() {
    this.#note(await request("GET", `/api/tasks/${this.task.id}`));
    this.#unsure = false;
  }

  #body() {
    const held = { value: { text: ["panel"] }, meta: { answer: this.answer } };
    const seconds = Object.values(this.answer.turns ?? {}).reduce(
      (sum, turn) => sum + (turn.seconds ?? 0),
      0,
    );
    return {
      result: [{ from_name: "answer", to_name: "exchange", type: "textarea", ...held }],
      lead_time: seconds,
    };
  }

  /** An opt-out sends no labels, but what the annotator wrote to the lead goes with it. */
  #comments() {
    const text = Object.values(this.answer.turns).flatMap((turn) => turn.comment || []);
    return { from_name: "comment", to_name: "exchange", type: "textarea", value: { text } };
  }

  #schedule(delay) {
    if (this.#timer !== null || !this.report) return;
    this.#timer = setTimeout(() => {
      this.#timer = null;
      this.flush();
    }, delay);
  }

  /** Run requests after those under way, and return why they failed, or "". */
  #attempt(send) {
    this.#queue = this.#queue.then(async () => {
      let refused = false;
      try {
        await send();
        this.#trouble = "";
      } catch (error) {
        refused = error instanceof Refusal;
        this.#unsure = true;
        this.isGone = refused && error.taskIsGone;
        this.#trouble = refused ? error.message : "The server cannot be reached.";
      }
      if (this.isGone) localStorage.removeItem(this.name);
      else if (this.isSaved) this.#dropLocalCopy();
      else if (!refused) this.#schedule(this.#trouble ? RETRY_MS : PAUSE_MS);
      this.#tell();
      return this.#trouble;
    });
    return this.#queue;
  }

  #dropLocalCopy() {
    // Another tab may have left a newer copy.
    const revision = JSON.parse(localStorage.getItem(this.name))?.revision ?? 0;
    if (revision <= this.sent) localStorage.removeItem(this.name);
  }

  #tell() {
    const kept = this.#local ? "This browser keeps your work." : "Do not close this page.";
    if (setup.trial) this.report?.("warning", "A trial: nothing is saved");
    else if (!this.isSaved && this.#trouble)
      this.report?.("failed", `Not saved. ${this.#trouble} ${kept}`);
    else if (!this.isSaved) this.report?.("busy", "Saving…");
    else if (!this.submitted) this.report?.("good", "Saved");
    else if (this.#differs)
      this.report?.("warning", "Saved, but your changes count only once you submit them");
    else this.report?.("good", "Submitted");
  }
}
