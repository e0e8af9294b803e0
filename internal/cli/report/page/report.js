"use strict";

const table = document.getElementById("namespaces");
const body = table.tBodies[0];
const rows = Array.from(body.rows, (row) => ({ row, text: row.textContent.toLowerCase() }));
const [search, needed, blocked, shown] = ["search", "needed", "blocked", "shown"].map((id) => document.getElementById(id));
// Only a report that is grouped has this one.
const team = document.getElementById("team");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let count = 0;
  for (const { row, text } of rows) {
    row.hidden = !words.every((word) => text.includes(word)) ||
      (needed.value !== "" && row.dataset.needed !== needed.value) ||
      (Boolean(team?.value) && row.dataset.team !== team.value) ||
      (blocked.checked && row.dataset.blockers === "0");
    count += row.hidden ? 0 : 1;
  }
  shown.value = `${count} of ${rows.length} shown`;
}

// Levels and counts sort by their rank, and the rest by their text. Ties stay in order of name.
function sort(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const { compare } = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map(({ row }) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: cell.dataset.rank ?? cell.textContent };
  });
  keyed.sort((a, b) => sign * compare(a.key, b.key));
  // Emptying the table first spares the browser from renumbering it for every row that moves.
  body.replaceChildren();
  for (const { row } of keyed) {
    body.append(row);
  }
}

for (const control of [search, needed, blocked, team]) {
  control?.addEventListener("input", filter);
}
for (const header of table.tHead.rows[0].cells) {
  header.addEventListener("click", () => sort(header));
}
filter();
