// The form, and the cases that it lets through.
const MOST_OPTIONS = 200;
const form = $("filters");
const [routeFacet, taskFacet] = index.facets;
const valueOf = (facet, i) => facet.values[facet.codes[i]];
const taskOf = (i) => index.tasks[valueOf(taskFacet, i)];
const facetTitle = (facet) => (facet.declared ? facet.name : words[facet.name]);

function valueTitle(facet, value) {
  if (facet === routeFacet) return words.routes[value];
  return (facet === taskFacet && index.tasks[value].title) || value || words.none;
}

function field(title, control) {
  form.append(h("label", {}, span("", title), control));
  return control;
}

// Options are [value, title]. Nothing is offered where there is nothing to choose.
function choice(name, title, options) {
  const all = [["", words.all], ...options].map(([value, text]) => h("option", { value }, text));
  const select = h("select", { name }, all);
  return options.length > 1 ? field(title, select) : select;
}

function passChoice(name, values) {
  const distinct = [...new Set(values)];
  const select = choice(name, words[name], distinct.map((value, code) => [code, value || words.none]));
  return (value) => select.value === "" || distinct[select.value] === value;
}

// Gives a facet `chosen()`, the code that is asked for or null, and `choose(code)`.
function facetChoice(facet) {
  const name = facet.declared ? `group:${facet.name}` : facet.name;
  if (facet.values.length > MOST_OPTIONS) {
    const input = field(facetTitle(facet), h("input", { name, type: "search", placeholder: words.exactName }));
    facet.chosen = () => (input.value ? facet.values.indexOf(input.value) : null);
    facet.choose = (code) => (input.value = facet.values[code]);
    return;
  }
  const options = facet.values.map((value, code) => [code, valueTitle(facet, value) ?? words.none]);
  options.sort((a, b) => a[1].localeCompare(b[1], document.documentElement.lang, { numeric: true }));
  const select = choice(name, facetTitle(facet), options);
  facet.chosen = () => (select.value === "" ? null : Number(select.value));
  facet.choose = (code) => (select.value = code);
}

const search = field(words.search, h("input", { name: "search", type: "search", placeholder: words.searchHint }));
const judgeFits = passChoice("judge", index.judges);
const errors = choice("error", words.error, [
  [bits.wrong | bits.failed, words.wrongOrFailed],
  ...["wrong", "failed", "pending"].map((mark) => [bits[mark], words[mark]]),
]);
const agreements = [["differ", words.differ], ["agree", words.agree]];
const agreement = choice("agreement", words.agreement, index.judges.length > 1 ? agreements : []);
const conditionFits = passChoice("condition", index.passes.map((pass) => pass[1]));
const variantFits = passChoice("variant", index.passes.map((pass) => pass[2]));
index.facets.forEach(facetChoice);
form.append(h("button", { type: "reset" }, words.reset));

function chosenPasses() {
  return index.passes.map(([judge, condition, variant]) => judgeFits(judge) && conditionFits(condition) && variantFits(variant));
}

const folded = (text) => text.normalize("NFC").toLowerCase();
let searchable;

// The texts are opened for searching only once someone means to search.
function openForSearch() {
  searchable ??= texts
    .map((text) => folded(passages(text).join("\n")))
    .then((all) => index.ids.map((id, i) => [folded(id), all[index.textOf[i]] ?? ""]));
  return searchable;
}
search.addEventListener("focus", openForSearch);

async function matching() {
  const terms = (folded(search.value).match(/"[^"]+"|\S+/g) ?? []).map((term) => term.replace(/^"(.+)"$/, "$1"));
  const haystacks = terms.length ? await openForSearch() : [];
  const passes = chosenPasses();
  const fits = index.patterns.map((pattern) => {
    const seen = pattern.filter(([pass]) => passes[pass]);
    const marks = seen.reduce((all, [, mark]) => all | mark, 0);
    return (
      (seen.length > 0 || passes.every(Boolean)) &&
      (!errors.value || marks & errors.value) &&
      (!agreement.value || Boolean(marks & bits.disagrees) === (agreement.value === "differ"))
    );
  });
  const wanted = index.facets.map((facet) => [facet.codes, facet.chosen()]).filter(([, code]) => code !== null);
  return [...index.ids.keys()].filter(
    (i) =>
      fits[index.patternOf[i]] &&
      wanted.every(([codes, code]) => codes[i] === code) &&
      terms.every((term) => haystacks[i].some((text) => text.includes(term))),
  );
}
