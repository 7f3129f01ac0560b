"""Checks that the parts of a study file agree with each other."""

from collections.abc import Collection, Iterable, Iterator

from judgetrial.common.errors import suggest
from judgetrial.common.yaml_text import Place, Problem
from judgetrial.policies.trust import DECISIONS, Trust
from judgetrial.providers.recorded import RecordedJudge
from judgetrial.settings.questions import Text
from judgetrial.study.cascade import scale_of, yes_above_of
from judgetrial.study.own_prompts import prompt_problems
from judgetrial.study.pairs import second_orders, undeclared_swaps
from judgetrial.study.schema import CASCADE, DEV, Study, Task


def inconsistencies(study: Study, *, frozen: bool) -> Iterator[Problem]:
    """Every place where a study file names something that it lacks or contradicts itself, with a message.

    `frozen` says that calls were made under this file, which must then open as it is.
    """
    yield from _unknown(("baselines",), study.baselines or [], study.judges, "judge")
    yield from _unknown(("reference",), [study.reference], study.baseline_judges, "baseline judge")
    if len({name.casefold() for name in study.judges}) < len(study.judges) or CASCADE in study.judges:
        yield ("judges",), "names must differ by more than letter case, and `cascade` is reserved."
    if not study.stage_judges:
        yield ("baselines",), "no judge is asked anything. List one, or add a `cascade`."
    if CASCADE in study.variants:
        yield ("variants", CASCADE), "this name is reserved. Choose another."
    if study.control and not study.extends:
        yield ("control",), "needs `extends: OTHER`."
    if study.reuse and study.control:
        yield ("reuse",), "a control makes fresh calls, so it cannot reuse answers."
    for label, prices in study.repricings.items():
        yield from _unknown(("repricings", label), prices, study.judges, "judge")
    yield from _unknown(("summary_conditions",), study.summary_conditions, study.conditions, "condition")
    questions = {name for task in study.all_tasks.values() for name in task.questions}
    for i, need in enumerate(study.require):
        yield from _unknown(("require", i, "judge"), [need.judge], [*study.judges, CASCADE], "judge")
        yield from _unknown(("require", i, "question"), [need.question], questions, "question")
    for name, judge in study.judges.items():
        for setting, named in judge.questions_named().items():
            yield from _unknown(("judges", name, setting), named, questions, "question")
    yield from _wordings(study, questions)
    yield from _dev_only(study)
    yield from prompt_problems(study, frozen=frozen)
    yield from _swapped_columns(study)
    for i, later in enumerate(study.later_labels):
        yield from _unknown(("later_labels", i, "gold"), later.gold, questions, "question")
    if study.label_review:
        yield from _unknown(
            ("label_review", "judge"), [study.label_review.judge], study.baseline_judges, "judge"
        )
    for name, task in study.all_tasks.items():
        place = () if study.cases else ("tasks", name)
        yield from _task(study, task, place)
        yield from _pairs(study, task, place, frozen=frozen)
    yield from _variants(study)
    yield from _cascade(study, questions)


def _unknown(
    place: Place, names: Iterable[str | None], known: Collection[str], kind: str
) -> Iterator[Problem]:
    """A problem for each name that is not among the known ones. `kind` says what the names stand for."""
    for name in names:
        if name is not None and name not in known:
            yield place, f"no {kind} is named {name!r}. {suggest(name, known)}"


def _task(study: Study, task: Task, place: Place) -> Iterator[Problem]:
    """The problems in one task's cases, conditions and wordings."""
    if not task.has_cases:
        if not study.restore:
            yield (*place, "cases"), "is missing. Add it."
        return
    if not task.questions:
        yield (*place, "questions"), "ask at least one question, or name a `rubric`."
    if not task.cases.seen and not study.only_recorded:
        yield (*place, "cases", "state"), "list the columns that a judge may see."
    yield from _unknown((*place, "conditions"), task.conditions, study.conditions, "condition")
    if task.cases.languages:
        contents = dict.fromkeys(condition.content for condition in study.conditions_of(task).values())
        yield from _unknown((*place, "cases", "languages"), contents, task.cases.languages, "language")
    for name, question in task.questions.items():
        texts: list[Text | None] = [
            question.instructions,
            question.hypothesis,
            *question.fixed_options.values(),
        ]
        yield from _lacking_languages(study, task, (*place, "questions", name), texts)


def _lacking_languages(study: Study, task: Task, place: Place, texts: list[Text | None]) -> Iterator[Problem]:
    """A problem for each language that a task is asked in, and that one of a question's texts lacks."""
    languages = {condition.instructions for condition in study.conditions_of(task).values()}
    for language in sorted(languages, key=str):
        if any(isinstance(text, dict) and language not in text for text in texts):
            lack = f"has no wording in {language!r}." if language else "has a wording per language."
            yield place, f"{lack} Each condition's `instructions` must name one."


def _wordings(study: Study, questions: Collection[str]) -> Iterator[Problem]:
    """Where a judge's own wording does not suit the question that it words."""
    for name, judge in study.judges.items():
        place = ("judges", name, "questions")
        if judge.questions and not judge.takes_wording:
            yield (
                place,
                "a recorded judge, a function or a judge with its own `prompt` is sent no wording. Remove this.",
            )
        yield from _unknown(place, judge.questions, questions, "question")
        for task in study.all_tasks.values():
            for asked, question in task.questions.items():
                if wording := judge.questions.get(asked):
                    for key, message in wording.misfits(question):
                        yield (*place, asked, key), message
                    descriptions = wording.descriptions(question).values()
                    texts = [wording.instructions, wording.hypothesis, *descriptions]
                    yield from _lacking_languages(study, task, (*place, asked), texts)


def _dev_only(study: Study) -> Iterator[Problem]:
    """Where judges are kept to the development cases, though there are none or the cascade needs them."""
    place = ("dev_only",)
    yield from _unknown(place, study.dev_only, study.judges, "judge")
    if study.dev_only and DEV not in study.stage_judges:
        yield place, "this study has no `dev` stage. Name a `split` column in `cases`, in a new study."
    for name in study.dev_only:
        if study.cascade and name in (study.cascade.first, study.cascade.then):
            yield place, f"the cascade needs {name!r} on the evaluation cases. Take it off this list."


def _pairs(study: Study, task: Task, place: Place, *, frozen: bool) -> Iterator[Problem]:
    """The pairs that name no state field, and the choices under a swap that do not say whether they are pairs."""
    for name, question in task.questions.items():
        if isinstance(question.pair, dict) and task.cases.seen:
            fields = question.pair.values()
            yield from _unknown((*place, "questions", name, "pair"), fields, task.cases.seen, "state field")
    if frozen:
        return
    for name, (one, other) in undeclared_swaps(study, task):
        yield (
            (*place, "questions", name),
            f"is a choice under a swap of {one} and {other}. If two of its labels name these fields, say so "
            f"as in `pair: {{A: {one}, B: {other}}}`. If not, add `pair: false`.",
        )


def _swapped_columns(study: Study) -> Iterator[Problem]:
    """The recorded answers in a swapped order that no question would use."""
    pairs = {question for task in study.all_tasks.values() for question in second_orders(study, task)}
    for name, judge in study.judges.items():
        for question in judge.swapped_questions if isinstance(judge, RecordedJudge) else ():
            if question not in pairs:
                yield (
                    ("judges", name, "answers", question, "swapped"),
                    f"{question!r} is not asked in both orders. Give it a `pair`, as in {{A: first, B: second}}.",
                )


def _variants(study: Study) -> Iterator[Problem]:
    """The problems in variants and in the stages that rerun earlier cases."""
    fields = {field for task in study.all_tasks.values() for field in task.cases.seen}
    # Recorded pairs may have no state, and then `pair` alone names their fields.
    pairs = (question.pair for task in study.all_tasks.values() for question in task.questions.values())
    fields |= {field for pair in pairs if isinstance(pair, dict) for field in pair.values()}
    variants = dict(study.variants)
    for number, stage in study.stages.items():
        if not stage.rerun:
            continue
        place = ("stages", str(number), "rerun")
        earlier = {name: task for name, task in study.all_tasks.items() if task.stage < number}
        yield from _unknown((*place, "tasks"), stage.rerun.tasks, earlier, "task of an earlier stage")
        for task in (earlier[name] for name in stage.rerun.tasks if name in earlier):
            yield from _unknown(place, [stage.rerun.condition], study.conditions_of(task), "condition")
        if taken := (variants.keys() | {CASCADE}) & stage.rerun.variants.keys():
            yield (*place, "variants"), f"the name {min(taken)!r} is taken. Choose another."
        variants |= stage.rerun.variants
    for name, variant in variants.items():
        yield from _unknown(("variants", name), [variant.field, *(variant.swap or ())], fields, "state field")


def _how_to_certify(study: Study) -> str:
    """Say where the labels for a certified policy can come from, to a study that has no such labels."""
    draw = "`labelling: {for: policy, n: 200}`"
    if study.labelling and study.labelling.goal != "policy":
        return (
            f"a draw for a {study.labelling.goal} favours some cases, so its labels certify nothing. "
            f"Draw at random, with {draw}."
        )
    return (
        "thresholds are certified on `dev` cases. Name a `split` column in `cases` or, if the cases have no "
        f"labels yet, draw some to label with {draw}."
    )


def _given_policy(study: Study, task: Task) -> Iterator[Problem]:
    """Where given thresholds or trusted labels do not suit the first judge's answers to this task."""
    assert study.cascade
    name, policy, place = study.cascade.first, study.cascade.policy, ("cascade", "policy")
    routed = study.cascade_questions(task)
    question = task.questions[routed[0]]
    labels = DECISIONS if question.type == "noul" else question.fixed_options
    if isinstance(policy, Trust) and labels:
        yield from _unknown((*place, "trust"), policy.trust, labels, "label")
    first, thresholds = study.judges.get(name), study.cascade.given_thresholds
    if not (first and thresholds):
        return
    if not first.gives_probabilities:
        yield (
            ("cascade", "first"),
            f"{name!r} gives no probabilities, so every case would escalate. Name the labels to `trust`, "
            "or the risk to certify, in place of thresholds.",
        )
    elif scale_of(first, routed) != "number":
        for key, value in thresholds.items():
            if not 0 <= value <= 1:
                yield (*place, key), f"{name!r} gives probabilities, so give a number from 0 to 1."
    elif "accept" in thresholds and question.type == "noul" and yes_above_of(first, routed) is None:
        yield place, "without one `yes_above`, a score does not say how sure it is. Give `clear` and `flag`."


def _cascade(study: Study, questions: Collection[str]) -> Iterator[Problem]:
    cascade = study.cascade
    if not cascade:
        return
    yield from _unknown(("cascade",), [cascade.first, cascade.then], study.judges, "judge")
    yield from _unknown(("cascade", "questions"), cascade.questions, questions, "question")
    if cascade.shadow and cascade.first not in study.baseline_judges:
        yield ("baselines",), f"a shadow cascade replays {cascade.first!r}, so list it here."
    covered = [task for task in study.all_tasks.values() if study.cascade_questions(task)]
    kinds = {tuple((q, task.questions[q].type) for q in study.cascade_questions(task)) for task in covered}
    if len(kinds) > 1 or (not kinds and set(cascade.questions) <= set(questions)):
        yield ("cascade", "questions"), "name questions that are asked together, with one type in every task."
    if len(covered) > 1 and cascade.policy.origin != "given":
        yield (
            ("cascade", "questions"),
            "a bound is for one kind of case. Name questions that only one task asks.",
        )
    for task in covered:
        types = [task.questions[name].type for name in study.cascade_questions(task)]
        if set(types) != {"noul"} and (len(types) > 1 or cascade.policy.needs_defect_questions):
            yield (
                ("cascade", "questions"),
                "list yes_no questions alone, or one choice or score under `accept` or `max_error`.",
            )
        if cascade.policy.needs_dev_answers and not (task.cases.split or study.certifies_from_draw):
            yield ("cascade", "policy"), _how_to_certify(study)
        yield from _given_policy(study, task)
        checks = [*task.cases.checks, *(["recorded"] if task.cases.are_runs or task.cases.check else [])]
        yield from _unknown(("cascade", "checks"), cascade.checks or [], checks, "check")
        yield from _unknown(
            ("cascade", "condition"), [cascade.condition], study.conditions_of(task), "condition"
        )
