"""Gives each column of a table its role in a first study file."""

from dataclasses import dataclass

from judgetrial.cli.drafting import names
from judgetrial.cli.drafting.columns import Column
from judgetrial.cli.drafting.golds import gold_questions
from judgetrial.cli.drafting.judges import Judge, judges_columns, question_of_judges, recorded_judges
from judgetrial.cli.drafting.layouts import is_side_flag, layout_question
from judgetrial.cli.drafting.question import Question
from judgetrial.cli.drafting.state import State, choose_state
from judgetrial.common.errors import UserError, brief
from judgetrial.inputs.cases.facts import SPLITS
from judgetrial.inputs.values import fold

ROW_NUMBER = "row-{_row}"


@dataclass
class Roles:
    """What a draft makes of a table's columns."""

    id: str | None
    """A column or a template. None leaves the numbering of rows to the reader."""
    split: Column | None
    family: Column | None
    questions: list[Question]
    unasked: list[Question]
    """Those that are left out, as the recorded judges did not answer them."""
    judges: list[Judge]
    state: State

    @property
    def has_gold(self) -> bool:
        """Whether any question has gold labels."""
        return any(question.golds for question in self.questions)

    @property
    def multi_labelled(self) -> list[Column]:
        """The gold columns in which some cell holds several labels."""
        return [gold for question in self.questions for gold in question.golds if gold.several]

    @property
    def may_be_empty(self) -> Column | None:
        """The fullest column of the state, if some case would show a judge nothing at all."""
        if all(any(row) for row in zip(*(column.texts for column in self.state.shown), strict=True)):
            return None
        return max(self.state.shown, key=lambda column: len(column.values))


def assign_roles(columns: list[Column]) -> Roles:
    """Guess the id, split and family, then the questions and the recorded judges, and last the state."""
    fields = [part for column in columns for part in column.walk()]
    if sum(map(is_side_flag, fields)) > 1:
        fields = [column for column in fields if not is_side_flag(column)]
    id_column = _id_column(columns)
    split = next((c for c in columns if c.is_complete and _is_split(c)), None)
    family = next((c for c in columns if c is not id_column and _is_family(c, split)), None)
    taken = [column for column in (id_column, split, family) if column]
    questions = _questions([column for column in fields if column not in taken])
    taken += [column for question in questions for column in [*question.golds, *question.option_columns]]
    in_use = [*taken, *(column for question in questions for column in question.pair)]
    used_fields = [part for column in in_use for part in column.walk()]
    judges = recorded_judges([column for column in fields if column not in used_fields], questions)
    all_questions = questions
    if judges:
        # A recorded judge must answer every question, or the column named like the question would pose as it.
        answered = max((judge.answers.keys() for judge in judges), key=len)
        judges = [judge for judge in judges if judge.answers.keys() == answered]
        questions = [question for question in questions if question.name in answered]
    read = [name for judge in judges for name in judge.column_names()]
    taken += [column for column in fields if column.name in read]
    case_id = id_column.name if id_column else None
    # Left to itself, the reader would take a column called `id`, and a recorded judge needs one.
    if not id_column and (judges or any(fold(column.name) == "id" for column in columns)):
        case_id = ROW_NUMBER
    state = choose_state(columns, taken, all_questions)
    unasked = [question for question in all_questions if question not in questions]
    return Roles(case_id, split, family, questions, unasked, judges, state)


def refuse_missing_header(name: str, columns: list[Column]) -> None:
    """Refuse a table whose first row is a case: the name of a column is also one of its labels."""
    repeated = [column for column in columns if column.is_label and column.name in column.labels]
    has_sentence = any(len(column.name.split()) > 3 for column in columns)
    if any(has_sentence or column.numbers or len(column.name) == 1 for column in repeated):
        raise UserError(
            f"{name}: the first row looks like a case, as {brief(repeated[0].name)} is also a value below it. "
            "Add a first row that names the columns."
        )


def _id_column(columns: list[Column]) -> Column | None:
    ids = [
        column
        for column in columns
        if column.named(names.ID)
        and not column.named(names.GOLD | names.ANSWER)
        and column.is_unique
        and not (column.is_address or column.is_prose or column.several)
    ]
    return min(ids, key=lambda column: fold(column.name) != "id", default=None)


def _is_split(column: Column) -> bool:
    return bool(column.labels) and not column.several and set(map(fold, column.labels)) <= SPLITS.keys()


def _is_family(column: Column, split: Column | None) -> bool:
    """Whether a column marks related cases. No family may lie in both splits."""
    if not column.named(names.FAMILY) or column.named(names.GOLD | names.RATING) or not column.values:
        return False
    if column.is_unique or column.is_prose or column.is_address or column.several or column.is_yes_no:
        return False
    return not split or len(set(zip(column.texts, split.texts, strict=True))) == len(set(column.texts))


def _is_surely_gold(column: Column) -> bool:
    return column.named(names.GOLD | names.RATER) or is_side_flag(column)


def _questions(columns: list[Column]) -> list[Question]:
    """Draft the questions: that of a known layout, or else those of the labels, or else that of the judges."""
    layout = layout_question(columns)
    if layout and layout.golds:
        return [layout]
    of_judges = judges_columns(columns)
    answers = [*layout.option_columns, *layout.pair] if layout else []
    inside = [part for column in answers for part in column.walk()]
    # The roles in a conversation repeat as labels do.
    others = [c for c in columns if c not in of_judges and c not in inside and c.words[-1:] != ["role"]]
    questions = gold_questions(others)
    if layout and not any(_is_surely_gold(question.golds[0]) for question in questions):
        return [layout]
    if questions:
        return questions
    fallback = Question("defect", "yes_no", "Is anything wrong in this case?")
    return [question_of_judges(of_judges) or fallback]
