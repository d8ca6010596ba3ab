const byId = (id) => document.getElementById(id);

// A control with data-key answers to that key. The physical key counts, so it works with a Korean input method on.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  const key = /^[a-z\/]$/.test(event.key) ? event.key : event.code.replace(/^Key/, "").toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("a, button, [type=checkbox]")) control.click();
  else control.focus();
});

// A second press before the next page has come would decide, or undo, twice.
let sending = false;
document.addEventListener("submit", (event) => {
  if (sending) event.preventDefault();
  sending = true;
});
addEventListener("pageshow", () => (sending = false));

const search = byId("search");
function filter() {
  const wanted = search.value.normalize("NFC").toLowerCase();
  for (const row of document.querySelectorAll("tr[data-name]")) row.hidden = !row.dataset.name.toLowerCase().includes(wanted);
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
  event.currentTarget.firstChild.textContent = report.hidden ? "보고서 보기 " : "코드 보기 ";
});

const listing = document.querySelector("#code .code");
const marked = listing?.querySelector(".marked");
if (marked) listing.scrollTop = marked.offsetTop - listing.clientHeight / 3;
listing?.addEventListener("click", (event) => {
  if (!event.target.matches("i")) return;
  const fields = byId("note").elements;
  listing.querySelector(".chosen")?.classList.remove("chosen");
  event.target.parentNode.classList.add("chosen");
  fields.line.value = event.target.textContent;
  if (fields.cell) fields.cell.value = event.target.dataset.cell;
  fields.words.focus();
});
