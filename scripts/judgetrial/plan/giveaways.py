"""Refuses a study that would show its judges the answer, before anything is paid for."""

from collections.abc import Iterator

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.inputs.cases.giveaways import LabelledState, giveaways
from judgetrial.inputs.cases.reader import Case, TaskCases
from judgetrial.inputs.values import fold
from judgetrial.settings.questions import Question
from judgetrial.study.schema import Study


def refuse_giveaways(layout: Layout, study: Study, tasks: dict[str, TaskCases]) -> None:
    """Refuse a state column whose content gives gold away, unless `cases.reveals_gold` lists it."""
    if study.only_recorded:
        return
    for task_name, task in study.all_tasks.items():
        if task.cases.are_runs:
            continue
        cases, meant = tasks[task_name].cases, set(map(fold, task.cases.reveals_gold))
        for name, question in task.questions.items():
            compared = list(question.pair.values()) if isinstance(question.pair, dict) else []
            for language in cases[0].states if cases else ():
                labelled = _labelled_states(cases, name, question, language)
                for field, reason in giveaways(labelled, compared).items():
                    column = task.cases.seen[field]
                    if not meant & {fold(column), fold(field)}:
                        raise UserError(
                            f"{layout.shown(layout.study_file)}: the column {column!r} gives away the "
                            f"answer to {name!r}: it {reason}. Take it out of `state`. If judges are meant "
                            f"to see it, add `reveals_gold: [{column}]` beside `state`."
                        )


def _labelled_states(
    cases: list[Case], name: str, question: Question, language: str
) -> Iterator[LabelledState]:
    """Pair the state of each case that has gold for a question with that gold, and its option's text."""
    fixed_options = question.fixed_options
    for case in cases:
        if not (gold := case.record.gold.get(name)):
            continue
        state = case.states[language]
        right_option: object
        if name in case.options:
            by_language = case.options[name]
            right_option = (by_language.get(language) or next(iter(by_language.values()))).get(gold)
        elif isinstance(question.pair, dict):
            right_option = state.get(question.pair.get(gold, ""))
        else:
            right_option = fixed_options.get(gold)
        yield LabelledState(state, gold, right_option if isinstance(right_option, str) else "")
