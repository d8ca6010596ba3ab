const [search, assignment, state, grade, reasons] = ["search", "assignment", "state", "grade", "reasons"].map((id) => document.getElementById(id));
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const names = new Intl.Collator("ko", { numeric: true });
const plain = (text) => text.normalize("NFC").toLowerCase();

// With an assignment chosen, the state and the grade are those of its cell. Otherwise the total or any cell may have them.
function matches(row) {
  const cells = all("td[data-assignment]", row).filter((cell) => !cell.hidden);
  const holders = assignment.value ? cells : [row, ...cells];
  const inState = !state.value || holders.some((holder) => holder.dataset.states.split(" ").includes(state.value));
  const inGrade = !grade.value || holders.some((holder) => holder.dataset.grade === grade.value);
  return inState && inGrade && plain(search.value).split(/\s+/).every((word) => plain(row.dataset.name).includes(word));
}

function filter() {
  for (const cell of all("#students [data-assignment]")) cell.hidden = ![cell.dataset.assignment, ""].includes(assignment.value);
  document.getElementById("students").classList.toggle("reasons", reasons.checked || assignment.value !== "");
  for (const row of all("#students tbody tr")) row.hidden = !matches(row);
  document.getElementById("shown").textContent = all("#students tbody tr:not([hidden])").length;
}

function sort(header, order) {
  const body = header.closest("table").tBodies[0];
  const sign = order === "ascending" ? 1 : -1;
  const key = (row) => row.cells[header.cellIndex].dataset.sort;
  const compare = header.cellIndex ? (a, b) => a - b : names.compare;
  // A row without a value is not a zero: it stays last in both directions.
  const rows = [...body.rows].sort((a, b) => !key(a) - !key(b) || sign * compare(key(a), key(b)));
  body.append(...rows);
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
}

// The view is kept in this history entry, so that Back and a reload return to it.
function remember() {
  history.replaceState({
    values: [search, assignment, state, grade].map((control) => control.value),
    reasons: reasons.checked,
    sorts: all("th").map((header) => header.getAttribute("aria-sort")),
    open: all("details").map((fold) => fold.open),
    inner: all(".tall").map((box) => [box.scrollLeft, box.scrollTop]),
    top: scrollY,
  }, "");
}

function restore() {
  const view = history.state;
  if (!view) return filter();
  [search, assignment, state, grade].forEach((control, at) => (control.value = view.values[at]));
  reasons.checked = view.reasons;
  const [headers, folds] = [all("th"), all("details")];
  if (headers.length === view.sorts.length) headers.forEach((header, at) => view.sorts[at] && sort(header, view.sorts[at]));
  if (folds.length === view.open.length) folds.forEach((fold, at) => (fold.open = view.open[at]));
  filter();
  all(".tall").forEach((box, at) => box.scrollTo(...(view.inner[at] ?? [0, 0])));
  scrollTo(0, view.top);
}

for (const control of [search, assignment, state, grade, reasons]) control.addEventListener("input", filter);
for (const button of all("th button")) {
  const header = button.parentNode;
  button.addEventListener("click", () => sort(header, header.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending"));
}
document.addEventListener("click", remember);
addEventListener("beforeunload", remember);
// Browsers put old values back into the controls only just after this event.
addEventListener("pageshow", () => { restore(); setTimeout(filter); });
if (document.getElementById("running")) {
  setInterval(() => { if (document.activeElement !== search) { remember(); location.reload(); } }, 15000);
}
