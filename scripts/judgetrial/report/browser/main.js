// The list, a page at a time, and the way from it to a case. All of it follows the address.
const PAGE = 50;
const [list, article] = [$("list"), $("case")];
let listed = [];
// The filters and order, as an address, that `listed` was made for.
let listedFor;
let rows = [];
let start = 0;
let chosen;
let turn = 0;

function showPage(first, view) {
  start = first;
  rows = listed.slice(start, start + PAGE).map((i) => row(i, view));
  list.replaceChildren(...rows.map(({ anchor }) => h("li", {}, anchor)));
  list.scrollTop = 0;
  $("count").textContent = listed.length
    ? say(listed.length < index.ids.length ? words.someOf : words.allOf, start + 1, start + rows.length, listed.length, index.ids.length)
    : words.noMatch;
  $("previous").disabled = start === 0;
  $("next").disabled = start + PAGE >= listed.length;
  return fillSnippets(rows);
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
  const at = listed.indexOf(i);
  const box = markChosen()?.getBoundingClientRect();
  const frame = list.getBoundingClientRect();
  // Unlike scrollIntoView, this moves the list alone and not the page.
  if (box) list.scrollTop += Math.min(0, box.top - frame.top) + Math.max(0, box.bottom - frame.bottom);
  const view = i === undefined ? [] : await caseView(i);
  if (chosen !== i) return;
  const stepper = (text, ariaLabel, by) =>
    h("button", { ariaLabel, disabled: listed[at + by] === undefined, onclick: () => step(by) }, text);
  const back = h("a", { href: addressOf(changed({ case: null, page: pageOf(start) })) }, `‹ ${words.back}`);
  const pager = h("div", { className: "pager" }, back, stepper("‹", words.previousCase, -1), stepper("›", words.nextCase, 1));
  article.replaceChildren(pager, h("div", {}, view));
}

const pageOf = (first) => (first ? first / PAGE + 1 : null);

function step(by, from = chosen) {
  const i = listed[listed.indexOf(from) + by];
  if (i !== undefined) go(changed({ case: index.ids[i], page: null }), { replace: true });
}

// Says what the view's filters are, for print, and what the address names that the study lacks.
function describe(view, lacksCase) {
  const filters = [...controls].filter(([name]) => view.has(name)).map(([name, control]) => [control, view.get(name)]);
  $("view").textContent = filters.map(([control, value]) => `${control.title}: ${control.word(value)}`).join(" · ");
  const unknown = filters.filter(([control, value]) => !control.knows(value));
  $("unknown").textContent = [
    lacksCase && say(words.unknownCase, view.get("case")),
    ...unknown.map(([control, value]) => say(words.unknownValue, control.title, value)),
  ].filter(Boolean).join(" ");
}

// Where the list starts: at the page that holds the open case, or else at the page that the address names.
function firstRow(view, i) {
  const at = listed.indexOf(i);
  const wanted = at >= 0 ? at : ((parseInt(view.get("page")) || 1) - 1) * PAGE;
  const within = Math.max(0, Math.min(wanted, listed.length - 1));
  return within - (within % PAGE);
}

function moveFocus(wasInList, wasAlone) {
  if (!list.offsetParent) {
    article.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (wasInList || wasAlone) {
    markChosen()?.focus();
    if (!wasAlone && article.getBoundingClientRect().top < 0) article.scrollIntoView();
  }
}

// Shows the view that the address holds.
async function follow() {
  const mine = ++turn;
  const view = currentView();
  const [wasInList, wasAlone] = [list.contains(document.activeElement), !list.offsetParent];
  const i = index.ids.indexOf(view.get("case"));
  const lacksCase = view.has("case") && i < 0;
  const filters = addressOf(changed({ case: null, page: null }));
  form.ariaBusy = "true";
  showInForm(view);
  describe(view, lacksCase);
  const isNewList = filters !== listedFor;
  if (isNewList) {
    [listedFor, $("count").textContent] = [undefined, words.loading];
    const numbers = await matching(view);
    if (mine !== turn) return;
    [listed, listedFor] = [numbers, filters];
  }
  const first = firstRow(view, i);
  const snippets = (isNewList || first !== start) && showPage(first, view);
  document.body.classList.toggle("reading", i >= 0);
  if (view.has("case")) await showCase(lacksCase ? undefined : i);
  else await showCase(wasAlone && rows.some((each) => each.i === chosen) ? chosen : listed[start]);
  moveFocus(wasInList, wasAlone);
  await snippets;
  if (mine === turn) form.ariaBusy = "false";
}

function filterBy({ name }, replace) {
  go(changed({ [name]: controls.get(name).read(), case: null, page: null }), { replace });
}

form.addEventListener("change", ({ target }) => target.matches("select") && filterBy(target, false));
form.addEventListener("input", ({ target }) => {
  // Typing adds one step to the history, and not one for each letter.
  if (target.matches("input")) filterBy(target, currentView().has(target.name) && !currentView().has("case"));
});
form.addEventListener("reset", () => go(new URLSearchParams()));
form.addEventListener("submit", (event) => event.preventDefault());
$("previous").onclick = () => go(changed({ case: null, page: pageOf(start - PAGE) }));
$("next").onclick = () => go(changed({ case: null, page: pageOf(start + PAGE) }));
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
  !hasTexts && words.noTexts,
  hasTexts && lackingTexts && say(words.lackingTexts, lackingTexts, index.ids.length),
  index.lackingRequests && say(words.lackingRequests, index.lackingRequests),
].filter(Boolean).join(" ");
$("holds-text").hidden = !hasTexts && !requests.chunks.length && !replies.chunks.length;
await follow();
