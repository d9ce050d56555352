
// Where the reader is. It is kept in the address, so that Back and reload do as they usually do.

const search = find("#search");
const OF_THE_DIALOG = ["student", "pair", "list"];
let order = []; // The students, or the pairs, that next and previous go through.

function place() {
  return new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
}

function go(changes, isNewStep = false) {
  const next = place();
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") next.delete(key);
    else next.set(key, value);
  }
  if (isNewStep) history.pushState({ hasBack: true }, "", `#${next}`);
  else history.replaceState(history.state, "", `#${next}`);
  show();
}

function listNamed(name) {
  const [kind, mistake] = (name ?? "").split(":");
  if (kind === "review") return data.students.filter((student) => student.review.length);
  if (kind === "mistake") return data.students.filter((student) => student.mistakes.includes(mistake));
  return visibleRows().map((row) => data.students[row.dataset.index]);
}

let opened = null; // The list that `order` was made from, and the student in view.

function show() {
  const here = place();
  const student = data.students[studentIndex.get(here.get("student"))];
  const pair = data.similar[here.get("pair") ?? -1];
  if (!dialog.open) showTable(here);
  if (pair) {
    order = data.similar;
    showPair(pair, { index: order.indexOf(pair), count: order.length });
    opened = null;
  } else if (student) {
    if (!opened || opened.list !== here.get("list")) order = listNamed(here.get("list"));
    opened = { list: here.get("list"), student };
    showStudent(student, { index: order.indexOf(student), count: order.includes(student) ? order.length : 0 });
  } else if (dialog.open) {
    dialog.close();
    showTable(here);
    const link = opened && `[data-list="${CSS.escape(opened.list)}"] [data-index="${data.students.indexOf(opened.student)}"]`;
    if (link) (find(`${link} button`) ?? find(link))?.focus();
    opened = null;
  }
}

function step(by) {
  const here = place();
  const isPair = here.has("pair");
  const next = order[order.indexOf(isPair ? order[here.get("pair")] : opened.student) + by];
  if (next) go(isPair ? { pair: order.indexOf(next) } : { student: next.id });
  return Boolean(next);
}

function closeDialog() {
  if (history.state?.hasBack) history.back();
  else go(Object.fromEntries(OF_THE_DIALOG.map((key) => [key, null])));
}

function openStudent(link) {
  go({ student: data.students[link.dataset.index].id, list: link.closest("[data-list]").dataset.list }, true);
}

function onClick({ target }) {
  const [student, pair, filter] = ["index", "pair", "filter"].map((key) => target.closest(`[data-${key}]`));
  const heading = target.closest("#students th");
  if (student) openStudent(student);
  else if (pair) go({ pair: pair.dataset.pair }, true);
  else if (filter) {
    go({ q: null, show: null, from: null, to: null, ...JSON.parse(filter.dataset.filter) }, true);
    find("#students").scrollIntoView();
  } else if (heading) {
    const column = heading.cellIndex + 1;
    go({ order: Number(place().get("order")) === column ? -column : column });
  } else if (target.closest("nav a")) {
    find(target.hash).scrollIntoView();
    return true;
  }
  return false;
}

function onDialogKey(event) {
  const { key, target } = event;
  const isField = markFields.includes(target);
  if (isField && key === "Enter" && (target.tagName === "INPUT" || event.ctrlKey || event.metaKey)) {
    if (target.reportValidity() && step(event.shiftKey ? -1 : 1)) target.select();
  } else if (isField || event.ctrlKey || event.metaKey) return false;
  else if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
  else if (key === "m" && dialog.className === "student") {
    markFields[0].focus();
    markFields[0].select();
  } else return false;
  return true;
}

function onPageKey(event) {
  const { key, target } = event;
  const row = target.closest("#students tbody tr");
  const down = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (event.ctrlKey || event.metaKey) return false;
  if (key === "/" && !target.matches("input, textarea")) search.focus();
  else if (key === "Enter" && target === search && visibleRows().length === 1) openStudent(visibleRows()[0]);
  else if (down && (row || target === search)) {
    const shown = visibleRows();
    (shown[shown.indexOf(row) + down]?.querySelector("button") ?? (down < 0 ? search : target)).focus();
  } else return false;
  return true;
}

document.addEventListener("click", (event) => onClick(event) && event.preventDefault());
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.isComposing) return;
  const isSave = (event.ctrlKey || event.metaKey) && event.key === "s" && edits.size;
  if (isSave) find(".save").click();
  if (isSave || (dialog.open ? onDialogKey(event) : onPageKey(event))) event.preventDefault();
});
for (const field of filters) field.addEventListener("input", () => go({ [field.name]: field.value }));
find("#previous").addEventListener("click", () => step(-1));
find("#next").addEventListener("click", () => step(1));
find("#close").addEventListener("click", closeDialog);
dialog.addEventListener("pointerdown", ({ target }) => target === dialog && closeDialog());
dialog.addEventListener("cancel", (event) => {
  event.preventDefault();
  if (event.cancelable) closeDialog();
});
dialog.addEventListener("close", () => {
  // A browser may close it on Escape without asking.
  if (!dialog.open && OF_THE_DIALOG.some((key) => place().has(key))) closeDialog();
});
addEventListener("popstate", show);
loadEdits();
showEdits();
show();
