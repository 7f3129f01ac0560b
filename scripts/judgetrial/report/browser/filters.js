// The form, and the cases that it lets through.
const MOST_OPTIONS = 200;
const ENTRY_FILTERS = ["judge", "question", "gold", "condition", "variant"];
const form = $("filters");
const [routeFacet, taskFacet] = index.facets;
const valueOf = (facet, i) => facet.values[facet.codes[i]];
const taskOf = (i) => index.tasks[valueOf(taskFacet, i)];
const facetTitle = (facet) => (facet.declared ? facet.name : words[facet.name]);
const facetName = (facet) => (facet.declared ? `group:${facet.name}` : facet.name);
const questionTitle = (question) => (question === index.defect ? words.anyDefect : question);

function valueTitle(facet, value) {
  if (facet === routeFacet) return words.routes[value] ?? words.none;
  return (facet === taskFacet && index.tasks[value].title) || value || words.none;
}

// By its name in the address, each control with its title, and how to `read`, `show`, check and word a value.
const controls = new Map();
const mainFields = h("div", {});
const otherFields = h("div", {});
const field = (place, title, control) => place.append(h("label", {}, span("", title), control));

// Options are [value, title]. Nothing is offered where there is nothing to choose.
function choice(place, name, title, options, unset = words.all) {
  const select = h("select", { name }, [[null, unset], ...options].map(([, text]) => h("option", {}, text)));
  const position = (value) => options.findIndex(([each]) => each === value);
  if (options.length > 1) field(place, title, select);
  controls.set(name, {
    title,
    read: () => options[select.selectedIndex - 1]?.[0] ?? null,
    show: (value) => (select.selectedIndex = position(value) + 1),
    knows: (value) => position(value) >= 0,
    word: (value) => options[position(value)]?.[1] ?? value,
  });
}

function textField(place, name, title, placeholder) {
  const input = h("input", { name, type: "search", placeholder });
  field(place, title, input);
  controls.set(name, {
    title,
    read: () => input.value || null,
    // Writing the same text again would break off a Korean letter that is being composed.
    show: (value) => input.value === (value ?? "") || (input.value = value ?? ""),
    knows: () => true,
    word: (value) => value,
  });
  return input;
}

const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });

function valueChoice(place, name, title, values, wordOf = (value) => value || words.none) {
  if (values.length > MOST_OPTIONS) return textField(place, name, title, words.exactName);
  const options = values.map((value) => [value, wordOf(value)]);
  choice(place, name, title, options.sort((a, b) => collator.compare(a[1], b[1])));
}

function distinct(part) {
  const values = new Set();
  for (const pattern of patterns) for (const entry of pattern) if (entry[part] !== null) values.add(entry[part]);
  return [...values];
}

const questions = distinct("question");
const MISTAKES = new Map([
  ["any", { title: words.wrongOrFailed, marks: bits.wrong | bits.failed }],
  ["missed", { title: words.missed, marks: bits.missed }],
  ["false_alarm", { title: words.false_alarm, marks: bits.false_alarm }],
  ["wrong", { title: words.wrongLabel, marks: bits.wrong }],
  ["differ", { title: words.differ, marks: bits.differ }],
  ["failed", { title: words.failed, marks: bits.failed }],
  ["pending", { title: words.pending, marks: bits.pending }],
]);
const SORT_SIGNS = new Map([["most_sure", -1], ["least_sure", 1]]);
const hasProbabilities = index.probabilities.some((p) => p !== null);
const facetChoice = (place, facet) =>
  valueChoice(place, facetName(facet), facetTitle(facet), facet.values, (value) => valueTitle(facet, value));

const search = textField(mainFields, "search", words.search, words.searchHint);
choice(mainFields, "judge", words.judge, index.judges.map((judge) => [judge, judge]));
choice(mainFields, "mistake", words.mistake, [...MISTAKES].map(([name, { title }]) => [name, title]));
valueChoice(mainFields, "question", words.question, questions, questionTitle);
valueChoice(mainFields, "gold", words.gold, distinct("gold"));
facetChoice(mainFields, routeFacet);
const sorts = hasProbabilities ? [...SORT_SIGNS.keys()] : [];
choice(mainFields, "sort", words.sort, sorts.map((name) => [name, words[name]]), words.fileOrder);
mainFields.append(h("button", { type: "reset" }, words.reset));
const agreements = index.judges.length > 1 ? ["differ", "agree"] : [];
choice(otherFields, "agreement", words.agreement, agreements.map((name) => [name, words[name]]));
for (const name of ["condition", "variant"]) valueChoice(otherFields, name, words[name], distinct(name));
for (const facet of index.facets) if (facet !== routeFacet) facetChoice(otherFields, facet);
const isWide = matchMedia("(min-width: 50rem)").matches;
const moreFilters = h("details", { open: isWide }, h("summary", {}, words.moreFilters), otherFields);
form.append(mainFields, otherFields.children.length ? moreFilters : "");

// Where a single question says whether a case has a defect, that question stands for "any defect".
function withKnownQuestion(view) {
  const standsIn = view.get("question") === index.defect && !questions.includes(index.defect);
  if (standsIn && index.defectQuestions.length === 1) view.set("question", index.defectQuestions[0]);
  return view;
}

function showInForm(view) {
  for (const [name, control] of controls) control.show(view.get(name));
  if ([...otherFields.querySelectorAll("[name]")].some(({ name }) => view.has(name))) moreFilters.open = true;
}

// Returns a function that gives those of a pattern's answers that the view is about.
function entriesInView(view) {
  const wanted = ENTRY_FILTERS.filter((part) => view.has(part));
  const values = wanted.map((part) => view.get(part));
  return (pattern) => pattern.filter((entry) => wanted.every((part, at) => entry[part] === values[at]));
}

function withMistake(entries, view) {
  const mistake = view.get("mistake");
  return mistake ? entries.filter(({ marks }) => marks & MISTAKES.get(mistake)?.marks) : entries;
}

// For each pattern, the answers that put its cases in the list, or null if they are not in it.
function matchingEntries(view) {
  const inView = entriesInView(view);
  const agreement = view.get("agreement");
  return patterns.map((pattern) => {
    const entries = inView(pattern);
    const differ = entries.some(({ marks }) => marks & bits.differ);
    if (agreement && differ !== (agreement === "differ")) return null;
    const matches = withMistake(entries, view);
    const wasNeverAsked = !pattern.length && ![...ENTRY_FILTERS, "mistake"].some((name) => view.has(name));
    return matches.length || wasNeverAsked ? matches : null;
  });
}

// A case ranks by its most sure matching answer, or by its least sure one. Those without a probability go last.
function sortByConfidence(numbers, matches, sign) {
  const ranks = new Float64Array(index.ids.length).fill(2);
  for (const i of numbers) {
    for (const entry of matches[index.patternOf[i]]) {
      const probability = probabilityOf(i, entry);
      if (probability !== null) ranks[i] = Math.min(ranks[i], sign * probability);
    }
  }
  return numbers.sort((a, b) => ranks[a] - ranks[b]);
}

const folded = (text) => text.normalize("NFC").toLowerCase();
let searchable;

// The texts are opened for searching only once someone means to search.
function openForSearch() {
  searchable ??= texts
    .map((line) => folded(passages(readText(line)).join("\n")))
    .then((all) => index.ids.map((id, i) => [folded(id), all[index.textOf[i]] ?? ""]));
  return searchable;
}
search.addEventListener("focus", openForSearch);

// The numbers of the cases in a view, in its order.
async function matching(view) {
  const phrases = folded(view.get("search") ?? "").match(/"[^"]+"|\S+/g) ?? [];
  const terms = phrases.map((term) => term.replace(/^"(.+)"$/, "$1"));
  const haystacks = terms.length ? await openForSearch() : [];
  const matches = matchingEntries(view);
  const wanted = index.facets
    .filter((facet) => view.has(facetName(facet)))
    .map((facet) => [facet.codes, facet.values.indexOf(view.get(facetName(facet)))]);
  const numbers = [...index.ids.keys()].filter(
    (i) =>
      matches[index.patternOf[i]] &&
      wanted.every(([codes, code]) => codes[i] === code) &&
      terms.every((term) => haystacks[i].some((text) => text.includes(term))),
  );
  const sign = SORT_SIGNS.get(view.get("sort"));
  return sign ? sortByConfidence(numbers, matches, sign) : numbers;
}
