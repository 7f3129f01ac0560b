// The list, a page at a time, and the way from it to a case. The address names the chosen case.
const PAGE = 50;
const [list, article] = [$("list"), $("case")];
let found = [];
let rows = [];
let start = 0;
let chosen;
let turn = 0;

const link = (i) => `#${new URLSearchParams({ case: index.ids[i] })}`;
const linked = () => index.ids.indexOf(new URLSearchParams(location.hash.slice(1)).get("case"));

function row(i, passes) {
  const marks = new Map();
  for (const [pass, mark] of index.patterns[index.patternOf[i]]) {
    const [judge] = index.passes[pass];
    if (passes[pass]) marks.set(judge, marks.get(judge) | mark);
  }
  const tags = [...marks].flatMap(([judge, mark]) => {
    const kinds = Object.keys(SIGNS).filter((kind) => mark & bits[kind]);
    const shown = kinds.filter((kind) => kind !== "right" || kinds.length === 1);
    const word = (kind) => words[kind === "wrong" && mark & bits.right ? "partlyWrong" : kind];
    return shown.map((kind) => span(`tag ${kind}`, `${SIGNS[kind]} ${judge} ${word(kind)}`));
  });
  const route = valueOf(routeFacet, i);
  const others = [
    [...marks.values()].some((mark) => mark & bits.disagrees) && words.differ,
    route && `${words.route}: ${words.routes[route]}`,
    taskOf(i).authored && words.authored,
  ];
  const snippet = span("snippet");
  const tagged = span("tags", tags, others.map((text) => text && span("tag", text)));
  const anchor = h("a", { href: link(i), tabIndex: -1 }, h("b", {}, index.ids[i]), snippet, tagged);
  return { i, anchor, snippet };
}

async function showPage(first) {
  const passes = chosenPasses();
  start = first;
  const mine = (rows = found.slice(start, start + PAGE).map((i) => row(i, passes)));
  list.replaceChildren(...rows.map(({ anchor }) => h("li", {}, anchor)));
  list.scrollTop = 0;
  $("count").textContent = found.length
    ? say(found.length < index.ids.length ? words.someOf : words.allOf, start + 1, start + rows.length, found.length, index.ids.length)
    : words.noMatch;
  $("previous").disabled = start === 0;
  $("next").disabled = start + PAGE >= found.length;
  markChosen();
  for (const { i, snippet } of mine) {
    if (mine === rows) snippet.textContent = passages(await textOf(i)).join(" · ").slice(0, 200);
  }
}

// The list is one stop for Tab; the arrow keys move within it.
function markChosen() {
  const current = rows.find(({ i }) => i === chosen);
  for (const each of rows) {
    each.anchor.ariaCurrent = each === current ? "true" : null;
    each.anchor.tabIndex = each === (current ?? rows[0]) ? 0 : -1;
  }
  return current?.anchor;
}

async function showCase(i) {
  chosen = i;
  const at = found.indexOf(i);
  if (at >= 0 && (at < start || at >= start + PAGE)) showPage(at - (at % PAGE));
  const box = markChosen()?.getBoundingClientRect();
  const frame = list.getBoundingClientRect();
  // Unlike scrollIntoView, this moves the list alone and not the page.
  if (box) list.scrollTop += Math.min(0, box.top - frame.top) + Math.max(0, box.bottom - frame.bottom);
  const view = i === undefined ? [] : await caseView(i);
  if (chosen !== i) return;
  const stepper = (text, ariaLabel, by) =>
    h("button", { ariaLabel, disabled: found[at + by] === undefined, onclick: () => step(by) }, text);
  const back = h("a", { href: "#" }, `‹ ${words.back}`);
  const pager = h("div", { className: "pager" }, back, stepper("‹", words.previousCase, -1), stepper("›", words.nextCase, 1));
  article.replaceChildren(pager, h("div", {}, view));
}

function step(by, from = chosen) {
  const i = found[found.indexOf(from) + by];
  if (i === undefined) return;
  history.replaceState(null, "", link(i));
  follow();
}

async function follow() {
  const i = linked();
  const inList = list.contains(document.activeElement);
  const wasAlone = !list.offsetParent;
  document.body.classList.toggle("reading", i >= 0);
  if (i >= 0) await showCase(i);
  if (!list.offsetParent) {
    article.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (inList || wasAlone) {
    markChosen()?.focus();
    if (!wasAlone && article.getBoundingClientRect().top < 0) article.scrollIntoView();
  }
}

async function refilter() {
  const mine = ++turn;
  form.ariaBusy = "true";
  $("count").textContent = words.loading;
  const matches = await matching();
  if (mine !== turn) return;
  found = matches;
  showPage(0);
  await showCase(found[0]);
  if (mine === turn) form.ariaBusy = "false";
}

function filtersChanged() {
  if (location.hash) history.replaceState(null, "", "#");
  refilter();
}

form.addEventListener("input", filtersChanged);
// The event comes before the fields are emptied.
form.addEventListener("reset", () => setTimeout(filtersChanged));
form.addEventListener("submit", (event) => event.preventDefault());
$("previous").onclick = () => showPage(start - PAGE);
$("next").onclick = () => showPage(start + PAGE);
addEventListener("hashchange", follow);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const focused = rows.find(({ anchor }) => anchor === event.target);
  const by = { j: 1, k: -1, ...(focused && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  if (!by && event.key !== "/") return;
  event.preventDefault();
  if (by) step(by, focused?.i);
  else search.focus();
});

const lackingTexts = index.textOf.filter((number) => number === null).length;
$("lacking").textContent = [
  lackingTexts && say(words.lackingTexts, lackingTexts, index.ids.length),
  index.lackingRequests && say(words.lackingRequests, index.lackingRequests),
].filter(Boolean).join(" ");
await refilter();
await follow();
