
// The dialog: one student with the fields for marks, or two submissions side by side.

const dialog = find("dialog");
const markFields = findAll("#marks [data-column]");

function block(heading, content, className = "") {
  return element("div", { className }, element("h3", {}, heading), content);
}

function bullets(items) {
  return element("ul", { className: "notices" }, ...items.map((item) => element("li", {}, item)));
}

function pairText(pair) {
  const also = pair.same_wrong_output ? ", and the same unnamed wrong answers" : "";
  return `${Math.round(100 * pair.share)}% shared code${also}`;
}

function pairLinks(student) {
  return data.similar.flatMap((pair, index) => {
    if (!pair.students.includes(student.id)) return [];
    const other = data.students[studentIndex.get(pair.students.find((id) => id !== student.id))];
    const link = element("button", { className: "link" }, `${titleOf(other)}: ${pairText(pair)}`);
    link.dataset.pair = index;
    return [link];
  });
}

function feedbackPane(student) {
  const parts = student.review.length ? [block("To settle the review", bullets(student.review), "staff flag")] : [];
  for (const [heading, text] of student.sections.map((index) => data.sections[index])) {
    const className = heading.startsWith("An input") ? "table" : "";
    parts.push(block(heading, element("pre", { className }, text), heading === "Needs review" ? "theirs" : ""));
  }
  const pairs = pairLinks(student);
  if (pairs.length) parts.unshift(block("Similar to", bullets(pairs), "staff"));
  if (student.history.length) parts.push(block("History", bullets(student.history), "staff"));
  return parts;
}

function fillDialog(title, headline, left, right, position) {
  find("#who").textContent = find("#who").title = title;
  find("#headline").textContent = headline;
  find("#feedback").replaceChildren(...left);
  find("#source").replaceChildren(...right);
  find("#position").textContent = position.count ? `${position.index + 1} of ${position.count}` : "";
  find("#previous").ariaDisabled = position.index <= 0;
  find("#next").ariaDisabled = position.index + 1 >= position.count;
  if (!dialog.open) {
    dialog.showModal();
    find("#feedback").focus();
  }
  for (const pane of findAll("#panes, #panes > *")) pane.scrollTop = 0;
}

function showStudent(student, position) {
  dialog.className = "student";
  for (const field of markFields) Object.assign(field.dataset, { kind: "student", id: student.id });
  markFields.forEach(showField);
  fillDialog(titleOf(student), student.headline, feedbackPane(student), filesPane(student), position);
}

function showPair(pair, position) {
  dialog.className = "two";
  const students = pair.students.map((id) => data.students[studentIndex.get(id)]);
  const [left, right] = students.map((student, side) => {
    const files = (filesOf(student) ?? []).filter((file) => Object.hasOwn(pair.lines[side], file.name));
    return [element("h2", {}, titleOf(student)), ...files.flatMap((file) => fileBlock(file, pair.lines[side][file.name]))];
  });
  fillDialog(students.map((own) => own.name || own.id).join(" and "), pairText(pair), left, right, position);
}
