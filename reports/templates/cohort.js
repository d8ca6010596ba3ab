const search = document.getElementById("search");
const state = document.getElementById("state");
const names = new Intl.Collator("ko", { numeric: true });

function filter() {
  const words = search.value.normalize("NFC").toLowerCase().split(/\s+/).filter(Boolean);
  const shown = new Set();
  for (const row of document.querySelectorAll("#students tbody tr")) {
    const text = row.textContent.toLowerCase();
    const inState = !state.value || row.dataset.states.split(" ").includes(state.value);
    if (inState && words.every((word) => text.includes(word))) shown.add(row.dataset.name);
  }
  for (const row of document.querySelectorAll("tr[data-name]")) row.hidden = !shown.has(row.dataset.name);
  document.getElementById("shown").textContent = shown.size;
}

function sort(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const key = (row) => row.cells[header.cellIndex].dataset.sort;
  const compare = header.cellIndex ? (a, b) => a - b : names.compare;
  // A row without a value is not a zero: it stays last in both directions.
  const rows = [...body.rows].sort((a, b) => !key(a) - !key(b) || sign * compare(key(a), key(b)));
  body.append(...rows);
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

search.addEventListener("input", filter);
state.addEventListener("change", filter);
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sort(button.parentNode));
}
filter();
