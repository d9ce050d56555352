// Students' text reaches the page only as text nodes and as the values of fields.

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(find("#data").textContent);
const studentIndex = new Map(data.students.map((student, index) => [student.id, index]));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function titleOf(student) {
  return student.name ? `${student.name} (${student.id})` : student.id;
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
