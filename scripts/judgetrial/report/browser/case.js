// One case in full.
const MOST_BARS = 8;

const worded = (wordings) =>
  wordings.map(([language, text]) => h("div", {}, wordings.length > 1 && span("quiet", `${language}: `), text));

function runTitle([condition, variant, repeat]) {
  return [condition, variant, repeat > 0 && say(words.repeat, repeat)].filter(Boolean).join(" · ");
}

const windowTitle = (place) => place && say(words.window, ...place);

// `correct` is null where there is no gold label.
function judged(label, correct) {
  if (correct === null) return h("b", {}, label);
  const mark = correct ? "right" : "wrong";
  return span(mark, h("b", {}, label), ` ${SIGNS[mark]} ${words[mark]}`);
}

// Four digits, but never so few that a near certainty reads as a certainty.
function figure(p) {
  const short = Number(p.toPrecision(4));
  return String(short === 1 ? p : short);
}

function bars(chances, labels) {
  const known = labels.filter((label) => own(chances, label) !== undefined);
  if (known.length > MOST_BARS) known.sort((a, b) => chances[b] - chances[a]);
  const all = known.map((label) =>
    h("div", { className: "chance", style: `--share: ${100 * chances[label]}%` }, span("", label), span("", figure(chances[label]))),
  );
  const rest = all.splice(MOST_BARS);
  return [all, rest.length > 0 && h("details", {}, h("summary", {}, say(words.more, rest.length)), rest)];
}

function answerCell(evaluation, name, labels, isCorrect) {
  if (!evaluation) return h("td", { className: "quiet" }, words.notAsked);
  const answer = own(evaluation.answers, name) ?? { status: evaluation.status };
  const remark = (text) => h("div", { className: "quiet" }, text);
  const place = windowTitle(own(evaluation.deciding ?? {}, name));
  if (answer.label === undefined) {
    const failure = span("failed", `${words.noAnswer}: `, h("b", {}, answer.status));
    return h("td", {}, failure, remark(evaluation.detail), place && remark(place));
  }
  return h(
    "td",
    {},
    judged(answer.label, isCorrect(answer.label)),
    bars(answer.probabilities, labels),
    answer.confidence !== undefined && remark(`${words.confidence} ${figure(answer.confidence)}`),
    place && remark(place),
    evaluation.adjudicated && remark(words.adjudicated),
  );
}

function answerTable(evaluations, cell) {
  const judges = index.judges.filter((judge) => evaluations.some((e) => e.judge === judge));
  const runs = new Map();
  for (const e of evaluations) {
    const title = runTitle(e.run);
    runs.set(title, (runs.get(title) ?? new Map()).set(e.judge, e));
  }
  const titled = [...runs.keys()].some(Boolean);
  const head = h("tr", {}, [titled && words.run, ...judges].map((text) => text && h("th", { scope: "col" }, text)));
  const named = (td, judge) => {
    td.dataset.judge = judge;
    return td;
  };
  const rows = [...runs].map(([title, run]) =>
    h("tr", {}, titled && h("th", { scope: "row" }, title || words.baseline), judges.map((judge) => named(cell(run.get(judge)), judge))),
  );
  return h("div", { className: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, rows)));
}

function questionView({ name, instructions, ...question }, facts, options, evaluations, entries) {
  const labels = own(facts.labels, name) ?? question.labels;
  const [gold, overruled] = [own(facts.gold, name), own(facts.overruled, name)];
  // A rating can be right without being equal to a mean of ratings, so the scores decide.
  const isCorrect = (label) =>
    gold === undefined ? null : entries.some((entry) => entry.question === name && entry.label === label && entry.marks & bits.right);
  const described = labels.map((label) => [
    label,
    own(question.options, label) ?? options.filter((o) => o[0] === name && o[1] === label).map((o) => o.slice(2)),
  ]);
  return h(
    "section",
    { className: "question" },
    h("h3", {}, span("quiet", `${words.question}: `), name),
    worded(instructions),
    described.some(([, wordings]) => wordings.length)
      ? pairs(described.map(([label, wordings]) => [label, worded(wordings)]))
      : h("p", {}, span("quiet", `${words.options}: `), labels.join(", ")),
    h(
      "p",
      {},
      span("quiet", `${words.gold}: `),
      gold === undefined ? words.none : h("b", {}, gold),
      overruled && span("quiet", ` (${words.overruled}: ${overruled})`),
    ),
    evaluations.length > 0 && answerTable(evaluations, (e) => answerCell(e, name, labels, isCorrect)),
  );
}

function stateView(states) {
  const column = ([language, fields]) =>
    h("div", {}, fields.map(([name, value]) => [
      h("h4", {}, name, language && ` (${language})`),
      h("div", { className: "text", dir: "auto" }, value),
    ]));
  if (states.length) return h("div", { className: "columns" }, states.map(column));
  return hasTexts && h("p", { className: "quiet" }, words.noText);
}

function factsView(facts, routeFacts) {
  const check = ([name, result]) =>
    span(result === "fail" ? "tag failed" : "tag", `${name}: ${own(words.checkResults, result) ?? result}`);
  const rows = [
    [words.defect, own(facts.gold, index.defect)],
    [words.checks, facts.checks && h("div", { className: "tags" }, facts.checks.map(check))],
    [words.read, facts.read],
    ...routeFacts,
  ];
  return pairs(rows.filter(([, value]) => value));
}

function raw(text) {
  try {
    JSON.parse(text);
    return h("pre", {}, indented(text));
  } catch {
    return h("pre", {}, text); // Such as a proxy's error page, or half a reply.
  }
}

async function exchange({ judge, request = null, reply = null }) {
  const lacking = (text) => h("p", { className: "quiet" }, text);
  if (index.recorded.includes(judge)) return h("h4", {}, words.recorded);
  const sent = request === null ? lacking(words.noRequest) : raw(await requests.text(request));
  const { body, ...envelope } = reply === null ? {} : await replies.get(reply);
  const received = reply === null ? lacking(words.noReply) : [body && raw(body), raw(JSON.stringify(envelope))];
  return h(
    "div",
    { className: "columns" },
    h("div", { className: "request" }, h("h4", {}, words.request), sent),
    h("div", { className: "reply" }, h("h4", {}, words.reply), received),
  );
}

function exchangeView(evaluation) {
  const title = [evaluation.judge, runTitle(evaluation.run), windowTitle(evaluation.window)].filter(Boolean).join(" · ");
  const details = h("details", { className: "exchange" }, h("summary", {}, title, span("quiet", ` (${evaluation.status})`)));
  details.addEventListener("toggle", async () => details.append(h("div", {}, await exchange(evaluation))), { once: true });
  return details;
}

function groupButton(facet, i) {
  const onclick = () => go(changed({ [facetName(facet)]: valueOf(facet, i), case: null, page: null }));
  const title = valueTitle(facet, valueOf(facet, i));
  return h("button", { className: "tag", title: words.showGroup, onclick }, span("quiet", `${facetTitle(facet)}: `), title);
}

async function caseView(i) {
  const [{ evaluations, joined = [], ...facts }, [states, options]] = await Promise.all([cases.get(i), textOf(i)]);
  const task = taskOf(i);
  const answers = [...evaluations.filter((e) => !e.window), ...joined];
  const groups = index.facets.filter((f) => f !== routeFacet && valueOf(f, i) && (f !== taskFacet || f.values.length > 1));
  const notes = [task.authored && words.authoredNote, task.caveat, facts.ambiguous && words.ambiguous];
  return [
    h("h2", {}, index.ids[i]),
    h("div", { className: "tags" }, groups.map((facet) => groupButton(facet, i))),
    h("p", { className: "note" }, notes.filter(Boolean).join(" ")),
    factsView(facts, facts.cascade ? routeRows(facts.cascade, answers, valueOf(taskFacet, i)) : []),
    stateView(states),
    task.questions.map((question) => questionView(question, facts, options, answers, entriesOf(i))),
    evaluations.length ? [h("h3", {}, words.exchanges), evaluations.map(exchangeView)] : h("p", {}, words.noEvaluations),
  ];
}
