
// Marks and prices that were typed here. They stay in the browser until Python has applied them.

const PRICE_COLUMNS = ["price", "group name", "comment"];
const STORAGE_KEY = `nbexact ${location.pathname} ${data.title} ${data.seed}`;

// An edit's key is the JSON of its kind ("student" or "mistake"), its id and its column.
const edits = new Map();
let savedEdits = "";
let savedName = "";
let canStore = true;

function applied(kind, id, column) {
  const cells = kind === "student" ? data.students[studentIndex.get(id)]?.marks : data.prices[id];
  return cells?.[column] ?? "";
}

function current(kind, id, column) {
  return edits.get(JSON.stringify([kind, id, column])) ?? applied(kind, id, column);
}

function numberIn(text) {
  return /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(text) ? parseFloat(text.replace(",", ".")) : NaN;
}

// Reads 85% or 17/20 as 0.85, and anything else as NaN.
function shareIn(text) {
  const [, number, scale] = text.match(/^([^/%]*?)\s*(?:%|\/ ?(\d{1,5}))$/) ?? [];
  return number ? numberIn(number) / Number(scale ?? 100) : NaN;
}

function isSameValue(column, one, other) {
  if (one === other) return true;
  if (column === "comment" || column === "group name") return false;
  return numberIn(one) === numberIn(other) || Math.abs(shareIn(one) - shareIn(other)) < 1e-9;
}

// Says what Python would refuse, or returns "".
function problemWith(column, text) {
  if (!text || column === "comment" || column === "group name") return "";
  const limits = data.columns.find((own) => own.name === column);
  const { least = 0, most = data.codePoints, isWhole, needsScale } = limits ?? {};
  const number = numberIn(text);
  if (column === "override" && (/[%/]/.test(text) || (needsScale && number !== 0))) {
    return shareIn(text) >= 0 && shareIn(text) <= 1 ? "" : "a share of the grade, such as 85% or 17/20";
  }
  const isInRange = number >= least && number <= most;
  if (isInRange && (!isWhole || Number.isInteger(number))) return "";
  return `a ${isWhole ? "whole " : ""}number from ${least} to ${most}`;
}

function loadEdits() {
  edits.clear();
  try {
    const stored = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? { edits: [], saved: [] };
    const isPending = ([key, text]) => {
      const [kind, id, column] = JSON.parse(key);
      return !isSameValue(column, text, applied(kind, id, column));
    };
    for (const [key, text] of stored.edits.filter(isPending)) edits.set(key, text);
    savedEdits = JSON.stringify(stored.saved.filter(isPending));
    savedName = stored.savedName;
  } catch {
    canStore = false;
  }
}

function storeEdits() {
  try {
    const saved = JSON.parse(savedEdits || "[]");
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ edits: [...edits], saved, savedName }));
  } catch {
    canStore = false;
  }
}

function edit(kind, id, column, text) {
  const key = JSON.stringify([kind, id, column]);
  if (isSameValue(column, text, applied(kind, id, column))) edits.delete(key);
  else edits.set(key, text);
  storeEdits();
}

function showField(field) {
  const { kind, id, column } = field.dataset;
  const text = current(kind, id, column);
  if (field.value.trim() !== text) field.value = text;
  const problem = problemWith(column, text);
  field.setCustomValidity(problem && `Expected ${problem}.`);
  field.classList.toggle("edited", edits.has(JSON.stringify([kind, id, column])));
}

function editLine([key, text]) {
  const [kind, id, column] = JSON.parse(key);
  const student = kind === "student" && data.students[studentIndex.get(id)];
  const problem = problemWith(column, text);
  const change = `${applied(kind, id, column) || "nothing"} → ${text || "nothing"}`;
  const undo = element("button", { className: "link" }, "Undo");
  undo.addEventListener("click", () => {
    edit(kind, id, column, applied(kind, id, column));
    showEdits();
  });
  const words = `${student ? titleOf(student) : id}, ${column}: ${change} `;
  const complaint = element("b", { className: "bad" }, problem && `Expected ${problem}. `);
  return element("li", {}, words, complaint, undo);
}

// The command that applies the saved file, wherever this folder now is.
function command() {
  const folder = decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "");
  const quoted = /^[\w./-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
  return `nbexact regrade ${quoted} --adjust ~/Downloads/${savedName}`;
}

function showEdits() {
  findAll("[data-column][data-id]").forEach(showField);
  const keys = [...edits].map(([key, text]) => [...JSON.parse(key), text]);
  const faults = keys.filter(([, , column, text]) => problemWith(column, text));
  const isSaved = savedEdits === JSON.stringify([...edits]);
  let state = `${counted(edits.size, "change")} not yet applied`;
  if (faults.length) {
    const [, id, column, text] = faults[0];
    state += `; first correct the ${column} of ${id}: expected ${problemWith(column, text)}`;
  } else if (isSaved) state += ", but saved. Now run:";
  if (!canStore) state += " (this browser will not keep them)";
  for (const bar of findAll(".pending")) {
    bar.hidden = !edits.size;
    bar.querySelector(".state").textContent = state;
    bar.querySelector(".save").disabled = faults.length > 0;
    bar.querySelector("code").textContent = isSaved && !faults.length ? command() : "";
  }
  find("#changes").hidden = !edits.size;
  find("#changes ul").replaceChildren(...[...edits].map(editLine));
  const edited = new Set(keys.filter(([kind]) => kind === "student").map(([, id]) => id));
  showEditedRows(edited);
}

// Each file has a name of its own, so that a command cannot apply an earlier one by mistake.
function fileName() {
  const time = new Date().toLocaleString("sv").replace(/\D+/g, "-");
  return `${data.title.replace(/[^\w.-]+/g, "-")}-marks-${time}.csv`;
}

function csvCell(text) {
  const guarded = /^ *[-=+@]/.test(text) && Number.isNaN(numberIn(text)) ? `'${text}` : text;
  return /[",;\t|\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

// The file holds every mark, applied or not, since it takes the place of the last one.
function marksFile() {
  const marks = data.columns.map((column) => column.name);
  const cellsOf = (kind, id, columns) =>
    Object.fromEntries(columns.map((column) => [column, current(kind, id, column)]));
  const students = data.students.map(({ id, name }) => ({
    student: id,
    "# name": name,
    ...cellsOf("student", id, marks),
  }));
  const editedMistakes = [...edits.keys()].map((key) => JSON.parse(key)).filter(([kind]) => kind === "mistake");
  const prices = [...new Set([...Object.keys(data.prices), ...editedMistakes.map(([, id]) => id)])]
    .map((id) => ({ mistake: id, ...cellsOf("mistake", id, PRICE_COLUMNS) }))
    // A price that is just the rubric's is left out, so that the rubric can still change it.
    .filter((row) => PRICE_COLUMNS.some((key) => row[key] !== (data.pricesInRubric[row.mistake]?.[key] ?? "")));
  const saved = `# saved ${new Date().toISOString()}`; // Tells this file from any other.
  const header = ["student", "# name", ...marks, "mistake", "price", "group name", data.stamp, saved];
  const rows = [...students, ...data.unmatched, ...prices].map((row) => header.map((key) => row[key] ?? ""));
  return "\ufeff" + [header, ...rows].map((row) => row.map(csvCell).join(",") + "\r\n").join("");
}

function saveMarks() {
  const href = URL.createObjectURL(new Blob([marksFile()], { type: "text/csv" }));
  savedName = fileName();
  element("a", { href, download: savedName }).click();
  savedEdits = JSON.stringify([...edits]);
  storeEdits();
  showEdits();
}

document.addEventListener("input", ({ target }) => {
  const { kind, id, column } = target.dataset;
  if (!column) return;
  edit(kind, id, column, target.value.trim());
  showEdits();
});
for (const button of findAll(".save")) button.addEventListener("click", saveMarks);
addEventListener("storage", () => {
  loadEdits(); // Another tab has the same report open.
  showEdits();
});
addEventListener("beforeunload", (event) => {
  if (!canStore && edits.size && savedEdits !== JSON.stringify([...edits])) event.preventDefault();
});
