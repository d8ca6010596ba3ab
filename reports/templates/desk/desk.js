const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isChoice = (field) => field.matches("[type=checkbox], [type=radio]");
const unfold = (element) => element.closest("details")?.setAttribute("open", "");

// A control with data-key answers to that key. The physical key counts, so it works with a Korean input method on.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("select, input") && !isChoice(event.target);
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  const key = /^[a-z\d\/]$/.test(event.key) ? event.key : event.code.replace(/^Key|^Digit/, "").toLowerCase();
  const controls = all("[data-key]").filter((each) => each.dataset.key === key);
  if (!controls.length) return;
  event.preventDefault();
  // Where several answer to one key, it goes through them in turn.
  const control = controls[(controls.indexOf(document.activeElement) + 1) % controls.length];
  unfold(control);
  if (control.matches("input, select")) control.focus();
  if (control.matches("a, button") || isChoice(control)) control.click();
  else control.select?.();
});

// A form's output always speaks of the fields as they are now: it is emptied at once, and a late answer is dropped.
async function announce(form) {
  const output = form.querySelector("output");
  const body = new URLSearchParams(new FormData(form));
  const asked = (form.asked = {});
  output.textContent = "";
  if (!form.matches(":valid")) return;
  await new Promise((resolve) => setTimeout(resolve, 60));
  if (form.asked !== asked) return;
  const answer = await fetch("/announce", { method: "POST", body }).then((response) => response.json())
    .catch(() => ({ refused: true, lines: ["채점 데스크에 닿지 않는다. 터미널에 찍힌 주소를 이 탭에서 다시 열면 적은 내용은 남는다."] }));
  if (form.asked !== asked) return;
  output.textContent = answer.lines.join("\n");
  output.classList.toggle("refused", Boolean(answer.refused));
}

// What was typed and not saved stays in this tab, so that saving another form or a restart loses nothing.
const draftKey = (form) => `${form.dataset.about} ${form.id} ${form.elements.path?.value ?? ""}`;
const fieldKey = (field) => `${field.name} ${field.dataset.id ?? ""}`;
const fields = (form) => all("input:not([type=hidden]), select", form);

function keepDraft(form) {
  const changed = fields(form).filter((f) => (isChoice(f) ? f.checked !== f.defaultChecked : f.value !== (f.defaultValue ?? "")));
  sessionStorage[draftKey(form)] = JSON.stringify(Object.fromEntries(changed.map((f) => [fieldKey(f), isChoice(f) ? f.checked : f.value])));
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage[draftKey(form)] ?? "{}");
  const known = fields(form).filter((field) => fieldKey(field) in draft);
  for (const field of known) {
    field[isChoice(field) ? "checked" : "value"] = draft[fieldKey(field)];
    unfold(field);
  }
  return known.length > 0;
}

if (new URLSearchParams(location.search).has("done") && !byId("problem")) sessionStorage.removeItem(sessionStorage.sent);
sessionStorage.removeItem("sent");
for (const form of all("form.decide")) {
  const changed = () => { keepDraft(form); announce(form); };
  if (restoreDraft(form) || "eager" in form.dataset || byId("problem")) announce(form);
  form.addEventListener("input", changed);
  form.addEventListener("focusin", () => form.asked || announce(form));
  form.querySelector(".all")?.addEventListener("click", (event) => {
    event.preventDefault();
    const boxes = all("[name=other]", form);
    const tick = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = tick;
    unfold(boxes[0]);
    changed();
  });
}

// A second press before the next page has come would send the form twice.
let sending = false;
document.addEventListener("submit", (event) => {
  if (sending) return event.preventDefault();
  sending = true;
  event.target.asked = {};
  sessionStorage.sent = draftKey(event.target);
});
addEventListener("pageshow", () => (sending = false));
if (document.querySelector("[data-awaited]")) setInterval(() => document.activeElement.matches("input") || location.reload(), 2000);

const search = byId("search");
function filter() {
  const wanted = search.value.normalize("NFC").toLowerCase().trim();
  for (const row of all("tr[data-name]")) row.hidden = !row.dataset.name.toLowerCase().includes(wanted);
}
if (search) {
  search.addEventListener("input", filter);
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) document.querySelector("tr[data-name]:not([hidden]) a")?.click();
  });
  addEventListener("pageshow", () => setTimeout(filter));
}

byId("path")?.addEventListener("change", (event) => event.target.form.submit());
byId("switch")?.addEventListener("click", (event) => {
  const report = byId("report");
  if (!report.src) report.src = report.dataset.src;
  report.hidden = !report.hidden;
  byId("code").hidden = !report.hidden;
  event.currentTarget.setAttribute("aria-pressed", !report.hidden);
});

const listing = document.querySelector("#code .code");
if (byId("here")) listing.scrollTop = byId("here").offsetTop - listing.clientHeight / 3;
listing?.addEventListener("click", (event) => {
  if (!event.target.matches("i") || !byId("note")) return;
  const note = byId("note").elements;
  listing.querySelector(".chosen")?.classList.remove("chosen");
  event.target.parentNode.classList.add("chosen");
  note.line.value = event.target.textContent;
  if (note.cell) note.cell.value = event.target.dataset.cell;
  note.words.focus();
});
