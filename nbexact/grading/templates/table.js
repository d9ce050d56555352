
// The table of students: search, filters and order.

const tableBody = find("#students tbody");
const rows = [...tableBody.rows];
const filters = findAll("#students [name]");
const collator = new Intl.Collator(undefined, { numeric: true });
let editedIds = new Set();
let rowWords;

// Python says how each letter in the class's names is spelt without its accent or stroke.
function folded(text) {
  const spelt = [...text.toLowerCase()].map((letter) => data.letters[letter] ?? letter).join("");
  return spelt.normalize("NFKD").replace(/\p{M}/gu, "");
}

function letters(word) {
  return word.replace(/[^\p{L}\p{N}]/gu, "");
}

// O'Brien is found by "obrien" and by "brien".
function wordsOf(text) {
  const words = folded(text).split(/\s+/);
  return [...words.map(letters), ...words.flatMap((word) => word.split(/[^\p{L}\p{N}]+/u))];
}

function matches(index, wanted) {
  rowWords ??= data.students.map((student, place) => ({
    own: wordsOf(`${student.name} ${student.id}`),
    remarks: wordsOf(`${rows[place].cells[3].textContent} ${student.mistakes.join(" ")} ${student.marks.comment ?? ""}`),
  }));
  const { own, remarks } = rowWords[index];
  const mayBeInside = (word) => word.length > 2 || /[^a-z]/.test(word);
  return wanted.every(
    (word) =>
      own.some((other) => (mayBeInside(word) ? other.includes(word) : other.startsWith(word))) ||
      remarks.some((other) => other.startsWith(word)),
  );
}

function isShown(index, place, wanted) {
  const student = data.students[index];
  const score = parseFloat(rows[index].dataset.score);
  const [kind, mistake] = (place.get("show") ?? "").split(":");
  const shows = {
    "": true,
    review: student.review.length > 0,
    graded: student.review.length === 0,
    edited: editedIds.has(student.id),
    writeup: student.lacksWriteUp,
    mistake: student.mistakes.includes(mistake),
  };
  const isAbove = !place.get("from") || score >= numberIn(place.get("from"));
  const isBelow = !place.get("to") || score <= numberIn(place.get("to"));
  return shows[kind] && isAbove && isBelow && (!wanted.length || matches(index, wanted));
}

function sortRows(order) {
  const [column, sign] = order ? [Math.abs(order) - 1, Math.sign(order)] : [-1, 1];
  findAll("#students th").forEach((heading, index) => {
    heading.ariaSort = index !== column ? null : sign > 0 ? "ascending" : "descending";
  });
  const score = (row) => Number(row.dataset.score || -1);
  const compare = (a, b) =>
    column === 2 ? score(a) - score(b) : collator.compare(a.cells[column].textContent, b.cells[column].textContent);
  tableBody.replaceChildren(); // Moving attached rows one by one is slow.
  tableBody.append(...(order ? rows.toSorted((a, b) => sign * compare(a, b)) : rows));
  tableBody.dataset.order = order;
}

function showTable(place) {
  for (const field of filters) {
    if (field.value !== (place.get(field.name) ?? "")) field.value = place.get(field.name) ?? "";
  }
  const order = Number(place.get("order")) || 0;
  if (order !== Number(tableBody.dataset.order ?? 0)) sortRows(order);
  const wanted = folded(place.get("q") ?? "").split(/\s+/).map(letters).filter(Boolean);
  rows.forEach((row, index) => (row.hidden = !isShown(index, place, wanted)));
  find("#count").textContent = `${visibleRows().length} of ${rows.length}`;
}

function visibleRows() {
  return [...tableBody.rows].filter((row) => !row.hidden);
}

function showEditedRows(ids) {
  for (const id of ids.symmetricDifference(editedIds)) {
    for (const own of findAll(`[data-index="${studentIndex.get(id)}"]`)) own.classList.toggle("edited", ids.has(id));
  }
  editedIds = ids;
}
