"""The two layouts in which a case brings its own answers: multiple choice, and a pair to compare."""

import re
from collections import defaultdict
from collections.abc import Iterator

from judgetrial.cli.drafting.columns import Column
from judgetrial.cli.drafting.names import ANSWER, GOLD, JUDGE, MEASURE, RATER, as_setting_name
from judgetrial.cli.drafting.question import Question
from judgetrial.inputs.cases.options import LETTERS, unpacked_options
from judgetrial.inputs.values import fold

# The name of one of several columns, such as `option_b` or `response2`: a stem, then a position.
NUMBERED = re.compile(r"(.*?)[\W_]*([a-j]|[0-9])\)?")
OPTION_STEM = re.compile(r"|(.*[\W_])?(op|opt|option|choice|answer|ans|ending|sol|alternative|보기|선택지)")
PAIR_STEM = re.compile(
    r"(.*[\W_])?(output|response|answer|completion|conversation|summary|reply|candidate|translation|응답|답변)"
)
OPTION_LISTS = {"options", "choices", "endings", "candidates", "answers", "alternatives", "보기", "선택지"}
TIES = re.compile(r"tie|draw|equal|same|both|neither|none")
CHOICE = "Which option is the right answer?"


def layout_question(columns: list[Column]) -> Question | None:
    """Draft the question of a table of pairs or of multiple-choice cases. None for any other table."""
    golds = _gold_candidates(columns)
    for stem, group in _numbered_groups(columns).items():
        if len(group) == 2 and PAIR_STEM.fullmatch(stem):
            return _pair(group, golds)
        if OPTION_STEM.fullmatch(stem) and not all(c.is_yes_no or c.has_fractions for c in group.values()):
            return _option_columns(group, golds)
    for column in columns:
        if column.name.rpartition(".")[2].lower() in OPTION_LISTS and (question := _packed(column, golds)):
            return question
    return None


def _gold_candidates(columns: list[Column]) -> list[Column]:
    """List the columns that may name the right option, those with the shortest values first."""
    named = [
        column
        for column in columns
        if column.values and column.named(GOLD | ANSWER | RATER) and not column.named(JUDGE | MEASURE)
    ]
    single = [column for column in named if not (column.parts or column.several or is_side_flag(column))]
    return sorted(single, key=lambda column: (column.named(RATER), max(map(len, column.values)) > 2))


def _numbered_groups(columns: list[Column]) -> dict[str, dict[str, Column]]:
    """Group columns such as `option_a` and `option_b` by their stem, and then by their position."""
    groups: dict[str, dict[str, Column]] = defaultdict(dict)
    lists = tuple(f"{name}." for name in OPTION_LISTS)
    for column in columns:
        match = NUMBERED.fullmatch(fold(column.name))
        if match and column.values and not match[0].startswith(lists) and not re.search(r"\.\d$", match[0]):
            groups[match[1]][match[2].upper()] = column
    return {
        stem: dict(sorted(group.items()))
        for stem, group in groups.items()
        if len(group) > 1 and "".join(sorted(group)) in "ABCDEFGHIJ 0123456789" and min(group) in "A01"
    }


def _with_other_raters(gold: Column, candidates: list[Column]) -> list[Column]:
    """Give the gold column or, if it is one rater's, the columns of all raters."""
    if not gold.named(RATER):
        return [gold]
    return [column for column in candidates if column.named(RATER) and column.is_label] or [gold]


def _pair(group: dict[str, Column], candidates: list[Column]) -> Question:
    """Draft the choice between two answers, in the labels that the gold column uses."""
    first, second = group.values()
    question = Question("better", "choice", "", labels=["A", "B"], pair=[first, second])
    sides = ["A", "B"]
    for gold in (column for column in candidates if column.is_label or len(column.labels) == 1):
        golds = _with_other_raters(gold, [column for column in candidates if column not in question.pair])
        labels = sorted({label for column in golds for label in column.labels})
        if gold not in question.pair and (named := _sides(labels, list(group))):
            sides, question.golds = named, golds
            question.labels = [*sides, *(label for label in labels if label not in sides)]
            break
    shown = [column.name for column in question.pair]
    question.instructions = f"Which is better: `{shown[0]}` ({sides[0]}) or `{shown[1]}` ({sides[1]})?"
    question.settings = {"pair": dict(zip(sides, shown, strict=True))}
    if not question.golds:
        question.doubt = (
            "no column says A or B for the better one. If people chose, add such a column as `gold`."
        )
        return question
    question.doubt = f"does {sides[0]} mean that {shown[0]} is better, and {sides[1]} that {shown[1]} is?"
    return question


def _sides(labels: list[str], positions: list[str]) -> list[str] | None:
    """Find the labels that stand for the first and the second of a pair, such as `model_a` and `model_b`."""
    decided = [label for label in labels if not TIES.match(fold(label)) and "=" not in label]
    for ends in (positions, ["A", "B"], ["1", "2"], ["0", "1"], ["FIRST", "SECOND"], ["LEFT", "RIGHT"]):
        by_end = {_winner(label): label for label in decided}
        if by_end and (by_end.keys() <= set(ends) or by_end.keys() >= set(ends)):
            return [by_end.get(end, end) for end in ends]
    return None


def _winner(label: str) -> str:
    """Take from a label the part that names the better side: A from `A>B`, `B<A`, `model_a` or `A is better`."""
    better = label.upper().partition(">")[0].rpartition("<")[2]
    words: list[str] = re.findall(r"[^\W_]+", better) or [better]
    return next((word for word in words if len(word) == 1), words[-1])


def is_side_flag(column: Column) -> bool:
    """Whether a column such as `winner_model_a` says yes or no about one side of a pair, and so names no side."""
    is_about_winning = column.named(frozenset({"winner", "win", "better", "preferred"}))
    return column.is_yes_no and is_about_winning and column.named(frozenset({"a", "b", "1", "2", "tie"}))


def _labellings(count: int) -> Iterator[list[str]]:
    """List the ways in which gold may name so many options: by letter, counting from 1, or from 0."""
    yield LETTERS[:count]
    yield [str(position + 1) for position in range(count)]
    yield [str(position) for position in range(count)]


def _names_an_option(gold: Column, options: list[dict[str, str]], *, by_text: bool) -> bool:
    """Whether every value of a column is the label of one of its row's options, or else the text of one."""
    return all(
        fold(text) in map(fold, offered.values() if by_text else offered)
        for text, offered in zip(gold.texts, options, strict=True)
        if text
    )


def _choice(candidates: list[Column], labelled: list[list[dict[str, str]]]) -> tuple[Question, int]:
    """Draft a multiple-choice question. Also returns which of the labellings of its options gold follows."""
    for by_text in (False, True):
        for gold in candidates:
            fitting = [n for n, each in enumerate(labelled) if _names_an_option(gold, each, by_text=by_text)]
            if fitting:
                golds = _with_other_raters(gold, candidates)
                name = as_setting_name(gold.name) if len(golds) == 1 else "answer"
                question = Question(name, "choice", CHOICE, golds, options=labelled[fitting[0]])
                if by_text:
                    question.settings["gold_as"] = "text"
                elif len({next(iter(labelled[n][0])) for n in fitting}) > 1:
                    first = next(iter(question.options[0]))
                    question.doubt = (
                        f"does {gold.name} count the options from {first}? Its values do not tell."
                    )
                return question, fitting[0]
    return Question("answer", "choice", CHOICE, options=labelled[0]), 0


def _option_columns(group: dict[str, Column], candidates: list[Column]) -> Question:
    """Draft a multiple-choice question whose options have a column each."""
    columns = list(group.values())
    labellings = [list(group), *_labellings(len(columns))]
    rows = list(zip(*(column.texts for column in columns), strict=True))
    labelled = [[dict(zip(labels, row, strict=True)) for row in rows] for labels in labellings]
    question, chosen = _choice([column for column in candidates if column not in columns], labelled)
    question.labels, question.option_columns = labellings[chosen], columns
    names = [column.name for column in columns]
    question.settings["options"] = {"columns": dict(zip(question.labels, names, strict=True))}
    if question.golds:
        # Where options are numbers or letters themselves, gold could be read in two ways.
        question.settings.setdefault("gold_as", "label")
    return question


def _packed(column: Column, candidates: list[Column]) -> Question | None:
    """Draft a multiple-choice question whose options share a cell. None if the column holds no options."""
    try:
        options = [unpacked_options(cell) for cell in column.cells]
    except ValueError:
        return None
    if any(len(each) < 2 for each in options):
        return None
    labelled = [options]
    if all(list(each) == LETTERS[: len(each)] for each in options):
        labellings = _labellings(max(map(len, options)))
        labelled = [[dict(zip(labels, o.values(), strict=False)) for o in options] for labels in labellings]
    inside = list(column.walk())
    question, chosen = _choice([each for each in candidates if each not in inside], labelled)
    if not question.golds and column.name.lower().endswith("answers"):
        return None
    question.labels = list(dict.fromkeys(label for each in question.options for label in each))
    question.option_columns = [column]
    question.settings["options"] = {"columns": column.name}
    if question.golds:
        question.settings.setdefault("gold_as", "label")
    if chosen:
        question.settings["gold_as"] = f"index_from_{question.labels[0]}"
        # Only gold counts by position. A judge answers with a letter.
        question.labels = LETTERS[: len(question.labels)]
    return question
