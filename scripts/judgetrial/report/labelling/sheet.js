// The file of labels: saving it, and reading one that was saved before.
class BadFile extends Error {}

const worded = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const folded = (text) => text.trim().normalize().toLowerCase();

function sheetRow(item) {
  const labels = stepsOf(item).map((step) => [step.question.name, step.label === null ? step.question.skipWords[0] : step.label]);
  const cells = new Map([...item.cells, ...labels, ["id", item.id], [noteColumn, item.note]]);
  return columns.map((column) => cells.get(column) ?? "");
}

function saveSheet() {
  const file = new Blob([writeCsv([columns, ...cases.map(sheetRow)])], { type: "text/csv;charset=utf-8" });
  h("a", { href: URL.createObjectURL(file), download: fileName }).click();
  markSaved();
}

function decode(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new BadFile(words.notUtf8);
  }
}

function labelSpelt(text, question, row) {
  const labels = question.options.map((option) => option.label);
  const label = labels.find((each) => each === text) ?? labels.find((each) => folded(each) === folded(text));
  if (label === undefined) throw new BadFile(worded(words.badLabel, { row, text, labels: labels.join(", ") }));
  return label;
}

// Reads the filled cells of a saved file. Any fault refuses the whole file, so that none is loaded in part.
function readSheet(bytes) {
  const [header, ...rows] = readCsv(decode(bytes));
  const needed = ["id", ...steps.map((step) => step.question.name)];
  const column = needed.find((name) => !header.includes(name));
  if (column !== undefined) throw new BadFile(worded(words.noColumn, { column }));
  const unread = new Map(cases.map((item) => [item.id, item]));
  const labels = [];
  const skipped = [];
  const notes = [];
  for (const [index, cells] of rows.entries()) {
    if (!cells.some((text) => text.trim())) continue;
    const row = index + 2;
    if (cells.length !== header.length) throw new BadFile(worded(words.badRow, { row }));
    const cell = (name) => cells[header.indexOf(name)] ?? "";
    const id = cell("id");
    const item = unread.get(id);
    if (!unread.delete(id)) throw new BadFile(worded(words.badId, { row, id }));
    for (const step of stepsOf(item)) {
      const text = cell(step.question.name);
      if (step.question.skipWords.includes(folded(text))) skipped.push(step);
      else if (text.trim()) labels.push([step, labelSpelt(text, step.question, row)]);
    }
    if (cell(noteColumn)) notes.push([item, cell(noteColumn)]);
  }
  return { labels, skipped, notes };
}
