
// A student's files. They are parsed only when they are opened.

function filesOf(student) {
  const holder = document.getElementById(`work-${student.work}`);
  return holder ? JSON.parse(holder.textContent) : null;
}

function sizeText(bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

// `colours` gives each stretch's letter and length. Marks that reorder text are spelt out.
function codeLines(file) {
  const lines = [[]];
  let start = 0;
  const stretches = (file.colours ?? `p${file.text.length}`).matchAll(/([a-z])(\d+)/g);
  for (const [, colour, length] of stretches) {
    const text = file.text.slice(start, (start += Number(length)));
    text.split("\n").forEach((piece, index) => {
      if (index) lines.push([]);
      const shown = piece.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
      lines.at(-1).push(colour === "p" ? shown : element("span", { className: colour }, shown));
    });
  }
  return file.text.endsWith("\n") ? lines.slice(0, -1) : lines;
}

function fileBlock(file, sharedLines = []) {
  const shared = new Set(sharedLines);
  const lines = codeLines(file).map((parts, index) =>
    element("li", { className: shared.has(index + 1) ? "shared" : "" }, ...parts),
  );
  const listing = element("ol", { className: file.colours ? "code" : "code prose" }, ...lines);
  return [element("h3", { className: "file" }, file.name), listing];
}

function fileEntry(file) {
  const name = file.link ? element("a", { href: file.link, target: "_blank" }, file.name) : file.name;
  const role = file.isWriteUp ? "Write-up: " : "";
  return element("li", {}, role, name, element("span", { className: "quiet" }, ` ${sizeText(file.size)}`));
}

function filesPane(student) {
  const files = filesOf(student);
  if (!files) return [element("p", { className: "quiet" }, "No files are at hand for this student.")];
  const listed = files.filter((file) => file.text === undefined);
  const missing = student.lacksWriteUp ? [element("p", { className: "flag" }, "No write-up was handed in.")] : [];
  const list = listed.length ? [element("h3", {}, "Files"), element("ul", { className: "files" }, ...listed.map(fileEntry))] : [];
  return [...missing, ...list, ...files.filter((file) => file.text !== undefined).flatMap((file) => fileBlock(file))];
}
