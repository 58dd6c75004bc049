// Shows the screens that view.py sends, and reports the button pressed with the form's fields.
// Whatever is typed is kept in the browser, as a draft, until the kernel says that it is stored.

const PATIENCE = 4000; // milliseconds without a reply before the marker is told
const GLANCE = 700; // an Enter sooner than this, with no other key, was meant for the last screen
const SILENT = "Not saved yet: the kernel has not answered. What you typed is kept. " +
  "If the kernel has stopped, go back to JupyterLab and run this cell again.";
const FRAME = `<style></style><div id="desk" tabindex="-1"><nav id="places"></nav>
  <p id="notice" role="status"></p><div id="drafts" class="actions"></div>
  <div class="columns"><div><div id="work"></div><div id="viewer"></div></div><div id="panel"></div></div></div>`;

function render({ model, el }) {
  el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the digits for its own commands
  const root = el.attachShadow({ mode: "open" }); // keeps our styles and JupyterLab's apart
  root.innerHTML = FRAME;
  const [style, desk] = root.children;
  style.textContent = model.get("css");
  const find = (selector) => desk.querySelector(selector);
  const all = (selector) => [...desk.querySelectorAll(selector)];
  const focus = () => desk.focus({ preventScroll: true });
  const prefix = model.get("drafts");
  let form, onRecord, shownNumber, shownAt, awaited, unasked, digits = "";
  const requests = new Map();

  function fillWindow(wanted) {
    desk.popover = wanted ? "manual" : null; // only the top layer escapes the notebook's panel
    if (wanted) desk.showPopover();
    else desk.scrollIntoView();
  }

  // The form and its draft.

  const fields = () => Object.fromEntries(new FormData(form));
  const draftKey = () => form && prefix + form.dataset.draft;

  function fill(values) {
    for (const field of all("form [name]")) {
      if (field.type === "checkbox") field.checked = field.name in values;
      else field.value = values[field.name] ?? "";
    }
  }

  function changed() {
    const draft = { title: form.dataset.title, fields: fields() };
    if (JSON.stringify(draft.fields) === onRecord) localStorage.removeItem(draftKey());
    else localStorage.setItem(draftKey(), JSON.stringify(draft));
    if (!awaited) say("");
    shownAt = -GLANCE;
    showSum();
  }

  function showSum() {
    const ticked = all("[data-worth]:checked"), score = find("[name=score]");
    const sum = ticked.reduce((sum, tick) => sum + Number(tick.dataset.worth), 0);
    if (score) score.placeholder = ticked.length ? +Math.min(Math.max(sum, 0), form.dataset.weight).toFixed(2) : "";
  }

  function listDrafts() {
    const button = (textContent, data) => {
      const made = Object.assign(document.createElement("button"), { type: "button", textContent });
      Object.assign(made.dataset, data);
      return made;
    };
    const buttons = Object.keys(localStorage).filter((key) => key.startsWith(prefix)).sort().flatMap((key) => {
      const { title, fields } = JSON.parse(localStorage.getItem(key));
      const name = key === draftKey() ? "what is typed here" : `${title} ${fields.comment?.slice(0, 30) ?? ""}`;
      return [button(name, { send: key.slice(prefix.length) }), button("Discard", { discard: key })];
    });
    find("#drafts").replaceChildren(...(buttons.length ? ["Not saved:", ...buttons] : []));
  }

  // Talking to the kernel.

  function say(text, kind = "") {
    Object.assign(find("#notice"), { textContent: text, className: kind });
  }

  function send(action, given, withForm) {
    if (awaited) return;
    const request = Math.random(), key = withForm && draftKey();
    requests.set(request, key && { key, draft: localStorage.getItem(key) });
    say(withForm ? "Saving…" : "");
    awaited = setTimeout(() => {
      awaited = null;
      say(SILENT, "problem");
    }, PATIENCE);
    const { number } = model.get("screen");
    model.send({ action, arguments: withForm ? [fields()] : given, number, request });
  }

  function receive({ request, saved, problem, field, viewer }) {
    if (request === unasked) return viewer ? view(viewer) : say(problem, "problem");
    if (!requests.has(request)) return; // another view of this widget asked
    const sent = requests.get(request);
    requests.delete(request);
    awaited = clearTimeout(awaited);
    if (saved && sent && localStorage.getItem(sent.key) === sent.draft) localStorage.removeItem(sent.key);
    if (!viewer) {
      show();
      say([saved, problem].filter(Boolean).join(" "), problem ? "problem" : saved && "saved");
    }
    if (field) form.elements[field].focus();
    if (viewer) {
      view(viewer);
      focus();
    }
  }

  function show() {
    const { number, html } = model.get("screen");
    if (number === shownNumber) return;
    const parts = Object.assign(document.createElement("template"), { innerHTML: html });
    const student = find("#work").dataset.student;
    for (const part of [...parts.content.children]) find(`#${part.id}`).replaceWith(part);
    if (find("#work").dataset.student !== student) find("#viewer").replaceChildren();
    [shownNumber, shownAt, digits, form] = [number, performance.now(), "", find("form")];
    desk.dataset.screen = number;
    if (form) {
      onRecord = JSON.stringify(fields());
      const draft = localStorage.getItem(draftKey());
      if (draft) fill(JSON.parse(draft).fields);
      showSum();
    }
    listDrafts();
    (find("[data-start]") ?? desk).focus({ preventScroll: true });
    if (!find("#viewer *") && find("[data-at-once]")) openUnasked(find("[data-at-once]"));
  }

  // Nothing waits for this, so the marker can go on typing.
  function openUnasked(button) {
    const [action, given] = JSON.parse(button.dataset.send);
    model.send({ action, arguments: given, number: shownNumber, request: unasked = Math.random() });
  }

  async function view(html) {
    const viewer = Object.assign(find("#viewer"), { innerHTML: html }), frame = find("iframe");
    if (!frame) return;
    // With its type stated, the browser opens it as a PDF whatever it holds.
    const content = await (await fetch(viewer.querySelector("a").href)).blob();
    frame.src = `${URL.createObjectURL(new Blob([content], { type: "application/pdf" }))}#navpanes=0&view=FitH`;
  }

  // The marker's clicks and keys.

  function tickAll() {
    let left = Number(form.dataset.weight);
    for (const tick of all("[data-worth]")) {
      tick.checked = tick.dataset.worth > 0 && left > 1e-6; // later points may be alternatives
      if (tick.checked) left -= tick.dataset.worth;
    }
    form.elements.score.value = "";
  }

  function toggleComment(text) {
    const box = form.elements.comment, paragraphs = box.value.split("\n\n").map((each) => each.trim());
    const others = paragraphs.filter((each) => each && each !== text);
    box.value = (paragraphs.includes(text) ? others : [...others, text]).join("\n\n");
  }

  function repeat(marking) {
    const { comment, twins } = fields(), typed = comment.trim();
    fill({ ...marking, ...(twins && { twins }) });
    const isOwn = typed && typed !== JSON.parse(onRecord).comment;
    if (isOwn && !marking.comment.includes(typed)) toggleComment(typed);
  }

  // One of JupyterLab's dialogs would take the keyboard unseen.
  desk.addEventListener("focusout", (event) => event.relatedTarget?.closest(".jp-Dialog") && fillWindow(false));
  desk.addEventListener("submit", (event) => event.preventDefault());

  desk.addEventListener("input", ({ target }) => {
    if (target.type === "search") {
      const unaccented = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
      const wanted = unaccented(target.value.trim());
      for (const row of all("[data-search]")) row.hidden = !unaccented(row.dataset.search).includes(wanted);
      find("#no-match").hidden = Boolean(find("[data-search]:not([hidden])"));
      return;
    }
    // Points, "None of these" and a typed score exclude one another.
    const isTick = "worth" in target.dataset, none = form.elements["tick-none"];
    if (target.name === "score" || target === none) for (const tick of all("[data-worth]")) tick.checked &&= tick === target;
    else if (isTick) none.checked = false;
    if (isTick) form.elements.score.value = "";
    changed();
  });

  desk.addEventListener("click", (event) => {
    const data = event.target.closest("button")?.dataset;
    if (!data || event.detail > 1) return; // a double click must not reach the next screen
    if (data.send) return send(...JSON.parse(data.send), "form" in data);
    if ("window" in data) fillWindow(!desk.popover);
    else if ("close" in data) find("#viewer").replaceChildren();
    else if (data.discard) {
      if (data.discard === draftKey()) fill(JSON.parse(onRecord));
      localStorage.removeItem(data.discard);
      showSum();
      listDrafts();
    } else {
      if ("all" in data) tickAll();
      if (data.fill) repeat(JSON.parse(data.fill));
      if (data.comment) toggleComment(data.comment);
      changed();
    }
    focus();
  });

  desk.addEventListener("keydown", (event) => {
    event.stopPropagation();
    const { target } = event, key = event.key.toLowerCase(), score = find("[name=score]");
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || key === "shift") return;
    if (key === "escape") return focus();
    if (key === "enter") {
      if (event.shiftKey || target.matches("button, summary, a")) return;
      if (target.type === "search") return find("[data-search]:not([hidden]) button")?.click();
      if (performance.now() - shownAt < GLANCE) return event.preventDefault();
    } else {
      shownAt = -GLANCE;
      const isShortcut = target === score && (/^[a-z]$/.test(key) || (key.startsWith("arrow") && !score.value));
      if (target.matches("textarea, input:not([type=checkbox])") && !isShortcut) return;
    }
    const control = find(`[data-key="${CSS.escape(key)}"]`);
    const isNumber = score && (/^[.,]$/.test(key) || (/^\d$/.test(key) && !find("[data-worth]")));
    if (control || isNumber) event.preventDefault();
    if (event.repeat || awaited) return; // it would land on an answer that has not been seen
    if (isNumber) { // so 1.5 is a score, although 1 alone is a tick
      score.value = digits + key;
      score.focus();
      score.setSelectionRange(99, 99);
      score.dispatchEvent(new Event("input", { bubbles: true }));
    } else if (control?.matches("textarea, input:not([type=checkbox])")) {
      control.focus();
      if (control === score) score.select();
      else control.setSelectionRange(control.value.length, control.value.length);
    } else control?.click();
    digits = /^\d$/.test(key) && !isNumber ? digits + key : "";
  });

  model.on("msg:custom", receive);
  model.on("change:screen", () => requests.size || show());
  show();
  // Only once it is on the page can it take the keyboard. The marker may have begun by then.
  setTimeout(() => {
    if (desk.isConnected) fillWindow(true);
    if (!root.activeElement) focus();
  }, 100);
  return () => model.send({ action: "leave" });
}

export default { render };
