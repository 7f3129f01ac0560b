// A case and its questions, as elements.

// The start of a step in the packet of an agent run, such as "[3] result of 1 (failed): ".
const STEP_HEAD = /^(\[\d+\] [a-z]+(?: of \d+)?(?: \(failed\))?: |\[\.\.\. steps? [\d-]+ omitted \.\.\.\])/m;
const SHORT_LABEL = 12;

function textView(text) {
  const [start, ...parts] = text.split(STEP_HEAD);
  const blocks = start || parts.length === 0 ? [h("div", { className: "text", dir: "auto" }, start)] : [];
  for (let i = 0; i < parts.length; i += 2) {
    blocks.push(h("div", { className: "text step" }, h("b", {}, parts[i]), parts[i + 1]));
  }
  return blocks;
}

function outlineView(outline) {
  if (typeof outline === "string") return textView(outline);
  return pairs(outline.map(([name, part]) => [name, outlineView(part)]));
}

function caseView(item) {
  const fields = new Map([...item.cells, ...item.outlines]);
  // Ids often tell a case's source or its label, so one shows only where there is nothing else to read.
  if (fields.size === 0) fields.set("id", item.id);
  return h(
    "div",
    {},
    h("h2", {}, say(words.position, cases.indexOf(item) + 1, cases.length)),
    h("p", { className: "context" }, item.context),
    [...fields].map(([name, value]) => [h("h3", {}, name), h("div", { className: "field" }, outlineView(value))]),
  );
}

function optionView(step, { label, key, about, field }, choose) {
  const description = [field, about !== label && about].filter(Boolean).join(": ");
  return h(
    "button",
    { ariaPressed: String(step.label === label), onclick: () => choose(step, label) },
    key !== label && h("kbd", {}, key),
    span("", h("b", {}, step.question.type === "noul" ? words[label] : label), description && span("quiet", `  ${description}`)),
  );
}

function questionView(step, isCurrent, choose) {
  const { name, instructions, options } = step.question;
  const short = options.every(({ label, about, field }) => !field && [label, ""].includes(about) && label.length <= SHORT_LABEL);
  return h(
    "section",
    { className: "question", ariaCurrent: String(isCurrent) },
    h("h3", {}, name, step.label === null && ` · ${words.wasSkipped}`),
    h("p", {}, instructions),
    h("div", { className: short ? "options short" : "options" }, options.map((option) => optionView(step, option, choose))),
  );
}

function showCounts() {
  const countCases = (some) => new Set(some.map((step) => step.item)).size;
  const labelled = cases.length - countCases(steps.filter((step) => !isLabelled(step)));
  const skipped = countCases(steps.filter((step) => step.label === null));
  Object.assign($("bar"), { max: steps.length, value: steps.filter((step) => step.label !== undefined).length });
  $("count").textContent = say(words.counts, labelled, cases.length, skipped);
  $("skipped").hidden = skipped === 0;
}

function tell(text, className = "") {
  Object.assign($("message"), { textContent: text, className });
}
