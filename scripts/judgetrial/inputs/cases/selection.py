"""Which rows of a task's table become cases, and under which ids."""

from collections.abc import Sequence

from judgetrial.common.records import Audit
from judgetrial.inputs.cases import sampling
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.values import fold
from judgetrial.study.schema import MAIN, Study, Task


def identify(name: str, task: Task, cells: Cells) -> dict[str, int]:
    """Give an id to each row that passes `where`. Maps the id to the row's index."""
    spec, table = task.cases, cells.table
    filters = {table.column(column, "where"): set(map(fold, values)) for column, values in spec.where.items()}
    kept: Sequence[int] = table.row_indexes
    for column, values in filters.items():
        kept = [i for i, text in zip(kept, cells.texts(column, kept), strict=True) if fold(text) in values]
    if template := spec.id or table.find("id"):
        return cells.unique(cells.ids(template, "cases.id", kept), kept)
    return {str(i + 1) if name == MAIN else f"{name}-{i + 1}": i for i in kept}


def select(
    task: Task, study: Study, cells: Cells, ids: dict[str, int], unmatched: list[str]
) -> tuple[dict[str, int], Audit]:
    """Apply the exclusions and the sample. Returns the cases that are left, and the account of it."""
    spec, left = task.cases, dict(ids)
    languages = [*spec.languages, *filter(None, (c.content for c in study.conditions_of(task).values()))]
    excluded = {"not in every language": unmatched} if unmatched else {}

    def drop(reason: str, cases: list[str]) -> None:
        if cases:
            excluded[reason] = sorted([*excluded.get(reason, ()), *cases])
        for case in cases:
            del left[case]

    if spec.languages:
        names = (name for question in task.questions.values() for name in question.gold_columns)
        golds = [cells.in_all_languages(name, languages, "gold") for name in names]
        drop("labels differ between languages", sampling.labelled_differently(cells, left, golds))
    matched = len(left)
    for rule in spec.exclude:
        cells.problems += [f"`exclude` names the unknown id {case!r}" for case in rule.ids if case not in ids]
        drop(rule.reason, sampling.excluded_by(cells, left, rule, languages))
    audit = Audit(len(ids) + len(unmatched), matched, len(left), len(left), "all eligible cases", excluded)
    if spec.sample:
        taken, audit.method, audit.strata = sampling.draw(cells, left, spec.sample, study.seed)
        left, audit.selected = {case: i for case, i in left.items() if case in taken}, len(taken)
    return left, audit
