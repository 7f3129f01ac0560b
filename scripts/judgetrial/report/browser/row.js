// One case in the list.
const SNIPPET_LENGTH = 160;
// A shared opening of up to this many characters leaves room to see where two texts part.
const LEAD = 40;

// One judge's tags: how it did, and the label and probability of the answer that matters most to the view.
function judgeTags(i, judge, entries, matches, view) {
  const marks = entries.reduce((all, entry) => all | entry.marks, 0);
  const probability = (entry) => probabilityOf(i, entry);
  const sign = SORT_SIGNS.get(view.get("sort"));
  const answered = entries.filter((entry) => entry.label !== null);
  const matched = answered.filter((entry) => matches.includes(entry));
  const candidates = matched.length ? matched : answered;
  const sureness = (entry) => (probability(entry) === null ? 2 : sign * probability(entry));
  const interest = (entry) => (entry.marks & bits.wrong ? 2 : 0) + Number(entry.question === index.defect);
  const [shown] = candidates.sort((a, b) => (sign ? sureness(a) - sureness(b) : interest(b) - interest(a)));
  const lacking = ["failed", "pending"].filter((kind) => marks & bits[kind]);
  const tags = lacking.map((kind) => span(`tag ${kind}`, `${SIGNS[kind]} ${judge} ${words[kind]}`));
  if (!shown) return tags;
  const kind = ["wrong", "right"].find((each) => shown.marks & bits[each]);
  const mistake = ["missed", "false_alarm", "wrong"].find((each) => shown.marks & bits[each]);
  const remark = mistake ? words[mistake] : marks & bits.wrong && words.partlyWrong;
  const hasSeveralQuestions = entries.some((entry) => entry.question !== shown.question);
  const parts = [
    kind && `${SIGNS[kind]} `,
    `${judge}: `,
    hasSeveralQuestions && `${questionTitle(shown.question)} `,
    shown.label,
    probability(shown) !== null && [" ", span("probability", figure(probability(shown)))],
    remark && `, ${remark}`,
  ];
  return [span(`tag ${kind ?? ""}`, parts), tags];
}

function row(i, view) {
  const entries = entriesInView(view)(entriesOf(i));
  const matches = withMistake(entries, view);
  const tags = index.judges.map((judge) => judgeTags(i, judge, entries.filter((entry) => entry.judge === judge), matches, view));
  const route = valueOf(routeFacet, i);
  const others = [
    entries.some(({ marks }) => marks & bits.differ) && words.differ,
    route && `${words.route}: ${words.routes[route]}`,
    taskOf(i).authored && words.authored,
  ];
  const snippet = span("snippet");
  const tagged = span("tags", tags, others.map((text) => text && span("tag", text)));
  const href = addressOf(changed({ case: index.ids[i], page: null }));
  return { i, snippet, anchor: h("a", { href, tabIndex: -1 }, h("b", {}, index.ids[i]), snippet, tagged) };
}

function sharedLength(text, other = "") {
  let length = 0;
  while (length < text.length && text[length] === other[length]) length++;
  return length;
}

// Agent runs open alike, so each snippet starts shortly before its text parts from the most similar one.
async function fillSnippets(shown) {
  // The study's first cases are compared too, for a list of one.
  const numbers = [...shown.map(({ i }) => i), ...index.ids.slice(0, 2).keys()];
  const all = await Promise.all(numbers.map(async (i) => passages(await textOf(i)).join(" · ")));
  const sorted = [...new Set(all)].sort();
  shown.forEach(({ snippet }, at) => {
    const text = all[at];
    const place = sorted.indexOf(text);
    const shared = Math.max(sharedLength(text, sorted[place - 1]), sharedLength(text, sorted[place + 1]));
    const lead = shared > LEAD ? text.slice(shared - LEAD, shared) : "";
    // It starts with the line where they part, or else with a whole word.
    const from = lead ? shared - LEAD + (lead.lastIndexOf("\n") + 1 || lead.indexOf(" ") + 1) : 0;
    snippet.textContent = (from ? "… " : "") + text.slice(from, from + SNIPPET_LENGTH);
  });
}
