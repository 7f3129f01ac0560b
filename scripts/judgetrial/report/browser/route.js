// Why the cascade routed a case as it did. routes.py chooses the reason.
const yesScore = (answer) => answer?.probabilities?.yes ?? answer?.score ?? Number(answer?.label === "yes");

// The question whose answer gave the case its score: one without an answer, or else the most likely defect.
function decidingQuestion(evaluation) {
  const rank = (name) => {
    const answer = own(evaluation.answers, name);
    return answer?.label === undefined ? Infinity : yesScore(answer);
  };
  return index.cascade.questions.reduce((best, name) => (rank(name) > rank(best) ? name : best));
}

// Rows of [title, value] for the facts at the top of a case.
function routeRows({ route, reason, score, first, decision, correct }, evaluations, task) {
  const { cascade } = index;
  const cheap = evaluations.find(({ judge, run: [condition, variant, repeat] }) =>
    judge === cascade.first && condition === cascade.conditions[task] && variant === cascade.variant && repeat === 0);
  const question = cheap && !["pending", "check"].includes(route) && decidingQuestion(cheap);
  const isScored = score !== null && cascade.scoreMeaning !== "label";
  // Rounding must not make a score look equal to a threshold that it missed.
  const isClose = isScored && cascade.thresholds.some(([, value]) => value !== null && figure(value) === figure(score));
  const number = isClose ? String : figure;
  const threshold = ([name, value]) =>
    value === null ? say(words.never, words.routes[name]) : say(name === "clear" ? words.atMost : words.atLeast, words.routes[name], number(value));
  return [
    [words.route, [h("b", {}, words.routes[route]), cascade.shadow && span("quiet", ` (${words.shadow})`)]],
    [words.why, say(words.reasons[reason], cascade.first, cascade.then ?? words.nextInLine, first ?? "")],
    [words.score, isScored && [number(score), span("quiet", ` (${say(words.scoreMeanings[cascade.scoreMeaning], cascade.first)})`)]],
    [words.thresholds, isScored && cascade.thresholds.map(threshold).join("; ")],
    [words.decidingQuestion, question],
    [words.decidingWindow, question && windowTitle(own(cheap.deciding, question))],
    [words.decision, decision && judged(decision, correct)],
  ];
}
