"""Which columns of labels become questions: those of raters, of gold, or any other."""

from collections import defaultdict

from judgetrial.cli.drafting.columns import Column
from judgetrial.cli.drafting.names import (
    ANSWER,
    CATEGORY,
    GOLD,
    ID,
    MEASURE,
    METADATA,
    NOTES,
    RATER,
    RATING,
    SCORE,
    is_named,
)
from judgetrial.cli.drafting.question import Question, label_question, rating_levels
from judgetrial.inputs.cases.giveaways import chance_of_fixing_gold
from judgetrial.inputs.values import fold

# Words that say that a column holds a label, and not which.
FILLER = RATER | {"label", "annotation", "answer", "vote", "gold", "verdict"}
# The chance, at most, that two unrelated columns are taken for one label.
SAME_LABEL_CHANCE = 1e-3


def gold_questions(columns: list[Column]) -> list[Question]:
    """Draft a question for each group of raters' columns, and for each other column of gold labels."""
    labels = [column for column in columns if _may_be_gold(column)]
    groups = _rater_groups(labels)
    single = [column for column in labels if not any(column in group for _, group in groups)]
    named = [column for column in single if column.named(GOLD | RATER) or column.has_votes]
    if any(column.named(frozenset({"gold"})) for column in named):
        # The list of votes is what that gold was made from.
        named = [column for column in named if not column.has_votes]
        single = [column for column in single if not column.has_votes]
    certain = [*named, *(column for _, group in groups for column in group)]
    others = [column for column in single if column not in named and not column.named(METADATA)]
    if certain:
        others = [c for c in others if not c.named(CATEGORY | ANSWER) and not _is_second_opinion(c, certain)]
    elif any(not column.named(CATEGORY) for column in others):
        others = [column for column in others if not column.named(CATEGORY)]
    kept: list[Column] = []
    # Of a label's number and its name, the name tells a judge more.
    for column in sorted([*named, *others], key=lambda column: column.is_yes_no or bool(column.numbers)):
        if not any(_is_same_label(column, other) for other in kept):
            kept.append(column)
    groups += [(column.name.removeprefix("annotation."), [column]) for column in kept]
    by_name: dict[str, Question] = {}
    for title, group in sorted(groups, key=lambda titled: columns.index(titled[1][0])):
        question = label_question(title, group)
        by_name.setdefault(question.name, question)
    return list(by_name.values())


def _may_be_gold(column: Column) -> bool:
    """Whether a column holds labels or ratings, and is no id, measurement, note or person's name."""
    if column.has_votes:
        return column.is_label
    if column.named(MEASURE - SCORE) or column.is_address:
        return False
    if ID.intersection(column.words[-1:]) and not column.named(GOLD | ANSWER):
        return False
    # A column called `annotator` names people.
    if len(column.words) == 1 and column.named(RATER - {"human", "expert"}) and not column.is_yes_no:
        return False
    if column.named(NOTES - RATER) and 2 * len(column.labels) > len(column.values):
        return column.is_yes_no
    return column.is_label or (column.named(RATING) and bool(rating_levels([column])))


def _is_second_opinion(column: Column, golds: list[Column]) -> bool:
    """Whether a column answers in gold's own words, as a judge does. Yes, no and numbers fit any question."""
    labels = set(map(fold, column.labels))
    shares_labels = any(len(labels.intersection(map(fold, gold.labels))) > 1 for gold in golds)
    return shares_labels and not (column.is_yes_no or column.numbers)


def _rater_groups(columns: list[Column]) -> list[tuple[str, list[Column]]]:
    """Group the columns in which several people answer one question. Each group comes with a title."""
    groups: dict[tuple[str, ...], list[Column]] = defaultdict(list)
    for column in columns:
        kept = tuple(word for word in column.words if not word.isdigit() and len(word) > 1)
        is_numbered_label = column.named(FILLER | {"rating"}) and len(kept) < len(column.words)
        if column.has_votes:
            continue
        if column.named(RATER) or is_numbered_label or (not kept and column.words[:1] == ["r"]):
            groups[kept].append(column)
    if groups and all(len(group) == 1 for group in groups.values()):
        # People's names stand where the numbers would: `rater_kim`, `rater_lee`.
        raters = [column for [column] in groups.values() if column.named(RATER - {"human", "expert"})]
        if raters and all(set(column.labels) & set(raters[0].labels) for column in raters):
            groups = {(): raters}
    return [
        (" ".join(word for word in words if not is_named(word, FILLER)) or "label", group)
        for words, group in groups.items()
        if len(group) > 1
    ]


def _is_same_label(one: Column, other: Column) -> bool:
    """Whether two columns hold the same labels under two spellings, such as `label` and `label_text`."""
    is_one_to_one = len(set(zip(one.texts, other.texts, strict=True))) == len(set(one.texts))
    if not is_one_to_one or len(one.labels) != len(other.labels):
        return False
    is_namesake = set(one.words) < set(other.words) or set(other.words) < set(one.words)
    return is_namesake or chance_of_fixing_gold(one.texts, other.texts) < SAME_LABEL_CHANCE
