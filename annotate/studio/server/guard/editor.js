// Mends Label Studio's own controls, for the rounds on this server that the panel does not draw.
(() => {
  const root = document.currentScript.dataset.root;
  const editor = () => window.Htx;
  const annotation = () => editor()?.annotationStore?.selected;
  const listen = (type, handle) => addEventListener(type, handle, true);
  const stop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  // Refusals. Label Studio would say "please try again", whatever the reason.
  const NOTICE = "tomkit-notice";

  function tell(sentence) {
    document.querySelector(".tk-notice")?.remove();
    const notice = Object.assign(document.createElement("div"), {
      className: "tk-notice",
      role: "alert",
    });
    const home = Object.assign(document.createElement("a"), {
      href: `${root}/`,
      textContent: "Your rounds",
    });
    const close = Object.assign(document.createElement("button"), { textContent: "Close" });
    close.onclick = () => notice.remove();
    notice.append(sentence, home, close);
    document.body.append(notice);
  }

  function showNextTask(sentence) {
    sessionStorage.setItem(NOTICE, sentence);
    location.assign(location.pathname.replace(/(\/data)?\/?$/, "/data?labeling=1"));
    return new Promise(() => {}); // The editor waits, and shows no error meanwhile.
  }

  listen("DOMContentLoaded", () => {
    const sentence = sessionStorage.getItem(NOTICE);
    sessionStorage.removeItem(NOTICE);
    if (sentence) tell(sentence);
    const home = { className: "tk-home", href: `${root}/`, textContent: "Your rounds" };
    document.body.append(Object.assign(document.createElement("a"), home));
  });

  // A save that fails would blank the form, so it waits for the server. Saves keep their order.
  let lastSave = Promise.resolve();

  function sendPatiently(address, options) {
    lastSave = lastSave.then(async () => {
      for (let tries = 0; ; tries++) {
        const response = await plainFetch(address, options).catch(() => null);
        if (response && ![502, 503, 504].includes(response.status)) {
          if (tries) document.querySelector(".tk-notice")?.remove();
          return response;
        }
        if (!tries)
          tell(
            "Not saved: the server cannot be reached. Keep this page open, and it will try again.",
          );
        await new Promise((resolve) => setTimeout(resolve, 2000));
      }
    });
    return lastSave;
  }

  function warnOfUnsentEdit() {
    if (annotation()?.pk) tell("Your change counts only once you press Update.");
  }

  // Label Studio hears of typed text only when its box loses the focus. So the browser keeps the
  // text until the server has it, and types it again after a reload.
  const typedName = () => `tomkit:typed:${editor()?.task?.id}`;
  const typedTexts = () => JSON.parse(localStorage.getItem(typedName()) ?? "{}");
  const boxes = () => [...document.querySelectorAll(".lsf-editor textarea[name]")];
  const controlOf = (box) => box.name.split(":")[0];
  let restored;

  function storeTyped(texts) {
    if (Object.keys(texts).length) localStorage.setItem(typedName(), JSON.stringify(texts));
    else localStorage.removeItem(typedName());
  }

  function forgetTyped(body) {
    const sent = (name) =>
      JSON.parse(body).result?.find((item) => item.from_name === name)?.value.text?.[0] ?? "";
    storeTyped(
      Object.fromEntries(
        Object.entries(typedTexts()).filter(([name, text]) => sent(name) !== text),
      ),
    );
  }

  listen("input", ({ target }) => {
    if (boxes().includes(target))
      storeTyped({ ...typedTexts(), [controlOf(target)]: target.value });
  });

  setInterval(() => {
    if (!annotation() || editor().isLoading || !boxes().length || restored === annotation()) return;
    restored = annotation();
    for (const [name, text] of Object.entries(typedTexts())) {
      const control = annotation().names.get(name);
      control?.updateFromResult([text]);
      control?.onChange();
    }
  }, 200);

  // Hours for pay. Label Studio counts all the time since a task was opened, so the spells in
  // which the tab was hidden or the computer slept are taken off before the time is saved.
  const ASLEEP = 60_000; // In a tab that is in sight, a timer is never this many milliseconds late.
  const absences = [];
  let checked = { at: Date.now(), hidden: document.hidden };

  function noteAbsence() {
    const now = Date.now();
    if (checked.hidden || now - checked.at > ASLEEP) {
      if (absences.at(-1)?.to === checked.at) absences.at(-1).to = now;
      else absences.push({ from: checked.at, to: now });
    }
    checked = { at: now, hidden: document.hidden };
  }

  setInterval(noteAbsence, 1000);
  document.addEventListener("visibilitychange", noteAbsence);

  function withoutAbsences(body) {
    noteAbsence();
    const sent = JSON.parse(body);
    const opened = annotation()?.loadedDate;
    if (!opened || !sent.lead_time) return body;
    const spells = absences.map(({ from, to }) => Math.max(to - Math.max(from, opened), 0));
    const away = spells.reduce((sum, spell) => sum + spell, 0) / 1000;
    return JSON.stringify({ ...sent, lead_time: Math.max(sent.lead_time - away, 0) });
  }

  let sentAt = 0; // When an answer last went to the server, unless it failed.
  const plainFetch = window.fetch;
  window.fetch = async (address, options) => {
    const answers = options?.body && /\/annotations(\/\d+)?\/?(\?|$)/.test(address);
    if (answers) sentAt = Date.now();
    const saves = options?.body && /\/(annotations|drafts)(\/\d+)?\/?(\?|$)/.test(address);
    const response = await (saves
      ? sendPatiently(address, { ...options, body: withoutAbsences(options.body) })
      : plainFetch(address, options));
    if (answers && !response.ok) sentAt = 0;
    if (saves && response.ok) forgetTyped(options.body);
    const refusal = response.headers.get("Tomkit-Refusal");
    if (refusal === "move-on")
      return showNextTask("That task is no longer yours to do, so it was left out.");
    if (refusal) tell((await response.clone().json()).detail);
    else if (saves && response.ok && !answers) warnOfUnsentEdit();
    else if (answers && response.ok) document.querySelector(".tk-notice")?.remove();
    return response;
  };

  // Label Studio follows links inside the page, where the server never hears of them.
  listen("click", (event) => {
    const link = event.target.closest?.("a[href]");
    if (link?.origin === location.origin && !link.target && !link.hash)
      event.stopImmediatePropagation();
  });
  for (const name of ["pushState", "replaceState"]) {
    const change = history[name].bind(history);
    history[name] = (state, title, address) => {
      change(state, title, address);
      if (!/\/projects\/\d+(\/data)?\/?$/.test(location.pathname)) location.reload();
    };
  }

  // Keys. A text box hands over its text when it loses the focus.
  const FIELD = ".lsf-editor :is(input, textarea)";
  const SUBMIT = "[data-testid=bottombar-submit-button], [data-testid=bottombar-update-button]";

  // Label Studio would take an empty box, or a concern that is resolved before it is raised. So
  // the first Submit only points at it. A second goes through, and the pull sends it back.
  const turnOf = (slot, part) => {
    const control = slot.querySelector(`.tk-${part} :is(input[type=number], button)`);
    return Number((control?.value || control?.textContent)?.match(/[1-9]\d*/)?.[0]);
  };
  let pointedOut;

  function markImpossible() {
    for (const slot of document.querySelectorAll(".tk-slot")) {
      slot.toggleAttribute("data-impossible", turnOf(slot, "resolved") <= turnOf(slot, "raised"));
    }
  }

  function holdBack(event) {
    markImpossible();
    const red = [...document.querySelectorAll(".tk-card, .tk-score, .tk-slot")].filter(
      (row) => row.offsetParent && getComputedStyle(row).boxShadow.includes("inset"),
    );
    const state = `${annotation()?.id} ${red.length}`;
    if (!red.length || state === pointedOut || document.querySelector(".tk-more :checked")) return;
    pointedOut = state;
    stop(event);
    red[0].scrollIntoView({ block: "nearest" });
    tell("Not submitted: a row marked red lacks an answer, or has its turns in the wrong order.");
  }

  // Words typed after ticking a slot belong in its box, and are no hotkeys.
  listen("change", ({ target }) => {
    const slot = target.matches(".tk-on input") && target.closest(".tk-slot");
    if (slot) setTimeout(() => slot.querySelector("textarea")?.focus());
  });

  setInterval(markImpossible, 500);
  listen("click", (event) => event.target.closest?.(SUBMIT) && holdBack(event));

  listen("keydown", (event) => {
    const field = event.target;
    const submits = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    if (submits && !field.matches?.(FIELD)) return holdBack(event);
    if (!field.matches?.(FIELD) || event.isComposing) return;
    const typed = field.matches("textarea, [type=text], :not([type])") && field.role !== "combobox";
    if (submits) {
      stop(event);
      field.blur();
      if (!event.repeat) setTimeout(() => document.querySelector(SUBMIT)?.click());
    } else if (event.key === "Escape" && typed) {
      stop(event);
      field.blur();
    } else if (event.key === "Tab" && typed) {
      event.stopImmediatePropagation(); // Else an edit is closed before it is handed over.
    } else if (event.key.startsWith("Arrow") && field.type === "radio") {
      stop(event);
      moveInRow(field, /Left|Up/.test(event.key) ? -1 : 1);
    } else if (
      /^\w$/.test(event.key) &&
      /radio|checkbox/.test(field.type) &&
      !event.ctrlKey &&
      !event.metaKey
    ) {
      stop(event); // Hotkeys are off in every input, so the key is pressed again outside it.
      document.body.dispatchEvent(new KeyboardEvent("keydown", event));
    }
  });

  // Choosing redraws a radio button and drops the focus, so it is found again by its place.
  function moveInRow(radio, step) {
    const row = radio.closest(".lsf-choices");
    const radios = () => [...row.querySelectorAll("input[type=radio]")];
    const place = (radios().indexOf(radio) + step + radios().length) % radios().length;
    if (!radios()[place].closest(".ant-radio-checked")) radios()[place].click();
    const focus = () => {
      if (!document.activeElement?.matches(FIELD)) radios()[place]?.focus();
    };
    document.activeElement?.blur();
    focus();
    queueMicrotask(focus);
    setTimeout(focus);
  }

  // Pressing Submit switches autosave off, even if the answer is then refused. The switch is
  // the time of the press, and the only way to set it is the action that reads the clock.
  setInterval(() => {
    const pressedAt = annotation()?.submissionStarted;
    if (!pressedAt || sentAt >= pressedAt || editor().isSubmitting || editor().isLoading) return;
    const clock = Date.now;
    Date.now = () => 0;
    try {
      annotation().submissionInProgress();
    } finally {
      Date.now = clock;
    }
    annotation().autosave?.();
  }, 500);
})();
