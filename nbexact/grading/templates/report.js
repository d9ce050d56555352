"use strict";
// Students' text reaches the page only through textContent.
const find = (selector) => document.querySelector(selector);
const data = JSON.parse(find("#data").textContent);
const body = find("tbody"), dialog = find("dialog"), search = find("#search");
const rows = [...body.rows];
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const words = rows.map((row) => folded([...row.cells].map((cell) => cell.textContent).join(" ")));
const visible = () => [...body.rows].filter((row) => !row.hidden);
let current;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function show(row) {
  if (!row) return;
  current = row;
  const [headline, sections] = data.students[rows.indexOf(row)];
  const [name, id] = [...row.cells].map((cell) => cell.textContent);
  find("#who").textContent = name === id ? id : `${name} (${id})`;
  find("#headline").textContent = headline;
  const parts = sections.map((index) => data.sections[index]);
  find("#feedback").replaceChildren(
    ...parts.flatMap(([heading, text]) => [element("h3", heading), element("pre", text)]),
  );
  if (!dialog.open) {
    dialog.showModal();
    find("#feedback").focus();
  }
  find("#feedback").scrollTop = 0;
}

function neighbour(row, step) {
  const shown = visible();
  return shown[shown.indexOf(row) + step];
}

function filter() {
  const wanted = folded(search.value).split(/\s+/);
  rows.forEach((row, index) => (row.hidden = !wanted.every((word) => words[index].includes(word))));
  find("#count").textContent = `${visible().length} of ${rows.length}`;
}

function sort(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    a.dataset.key ? a.dataset.key - b.dataset.key : collator.compare(a.textContent, b.textContent);
  const cells = rows.map((row) => row.cells[heading.cellIndex]);
  body.replaceChildren();
  for (const cell of cells.sort((a, b) => sign * compare(a, b))) body.append(cell.parentElement);
}

search.addEventListener("input", filter);
find("#previous").addEventListener("click", () => show(neighbour(current, -1)));
find("#next").addEventListener("click", () => show(neighbour(current, 1)));
find("#close").addEventListener("click", () => dialog.close());
document.addEventListener("click", ({ target }) => {
  if (target.closest("th")) sort(target.closest("th"));
  else show(target.closest("tbody tr") ?? rows[target.closest("[data-open]")?.dataset.open]);
});
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const row = event.target.closest("tbody tr");
  if (dialog.open && across) show(neighbour(current, across));
  else if (!dialog.open && event.key === "/" && event.target !== search) search.focus();
  else if (down && (row || event.target === search))
    (neighbour(row, down)?.querySelector("button") ?? (down < 0 ? search : event.target)).focus();
  else return;
  event.preventDefault();
});
filter();
