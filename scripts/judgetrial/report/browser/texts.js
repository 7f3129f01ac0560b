// Reads a case's text, which the page holds as its line of case-text.jsonl.
// JSON.parse would sort keys such as "2" and "1", and round a long number. So objects are split as text.
const JSON_MARKS = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g;

// The members of a JSON object in their order, each as its name and the JSON of its value.
function members(json) {
  const all = [];
  let [depth, nameStart, valueStart] = [0, 1, 0];
  for (const { 0: mark, index: at } of json.matchAll(JSON_MARKS)) {
    if (depth === 1 && mark === ":") valueStart = at + 1;
    if (depth === 1 && (mark === "," || mark === "}")) {
      all.push([JSON.parse(json.slice(nameStart, valueStart - 1)), json.slice(valueStart, at)]);
      nameStart = at + 1;
    }
    if (mark === "{" || mark === "[") depth++;
    if (mark === "}" || mark === "]") depth--;
  }
  return all;
}

// JSON with line breaks and indents, and otherwise as it is.
function indented(json) {
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return json.replace(JSON_MARKS, (mark) => {
    if (mark === "{" || mark === "[") return depth++, mark + line();
    if (mark === "}" || mark === "]") return depth--, line() + mark;
    if (mark === ",") return mark + line();
    return mark === ":" ? ": " : mark.trim();
  });
}

// Returns [states, options]. A state is [language, [[field, text], ...]]; an option is [question, label, language, text].
function readText(line) {
  const { states, options = "{}" } = Object.fromEntries(members(line));
  const asText = (json) => (json.startsWith('"') ? JSON.parse(json) : indented(json));
  return [
    members(states)
      .map(([language, state]) => [language, members(state).map(([field, value]) => [field, asText(value)])])
      .filter(([, fields]) => fields.length),
    members(options).flatMap(([question, languages]) =>
      members(languages).flatMap(([language, labels]) =>
        members(labels).map(([label, about]) => [question, label, language, asText(about)]))),
  ];
}

async function textOf(i) {
  return index.textOf[i] === null ? [[], []] : readText(await texts.text(index.textOf[i]));
}

function passages([states, options]) {
  return [...states.flatMap(([, fields]) => fields.map(([, value]) => value)), ...options.map((option) => option[3])];
}
