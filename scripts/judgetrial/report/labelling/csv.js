// CSV as common/sheets.py writes it, so that no text runs as a spreadsheet formula. A test keeps the two alike.
const FORMULA = /^(?!-[0-9]+(?:\.[0-9]+)?$)'*(?:[\t\r\n]|[\s\0\x1c-\x1f\x85]*[-=+@－＝＋＠])/;

function csvCell(text) {
  // The reader of tables takes a NUL for a sign of a damaged file.
  const guarded = (FORMULA.test(text) ? `'${text}` : text).replaceAll("\0", "\ufffd");
  return /[",\n\r;\t]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

const unguard = (text) => (text.startsWith("'") && FORMULA.test(text.slice(1)) ? text.slice(1) : text);

// Excel needs the byte-order mark to read UTF-8.
const writeCsv = (rows) => `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("")}`;

// Splits a file into rows of cells. Spreadsheets in many languages separate them with semicolons.
function readCsv(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",";
  const rows = [[""]];
  let quoted = false;
  let previous = "";
  for (const character of text.replace(/\r\n?/g, "\n")) {
    const row = rows.at(-1);
    if (character === '"') {
      if (!quoted && previous === '"') row[row.length - 1] += '"';
      quoted = !quoted;
    } else if (!quoted && character === separator) row.push("");
    else if (!quoted && character === "\n") rows.push([""]);
    else row[row.length - 1] += character;
    previous = character;
  }
  return rows.map((row) => row.map(unguard));
}
