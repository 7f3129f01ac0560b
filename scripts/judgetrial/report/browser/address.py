"""The address of a view of the case browser, for other pages to link to. address.js reads it."""

from typing import Literal, TypeAlias
from urllib.parse import urlencode

Mistake: TypeAlias = Literal["any", "wrong", "missed", "false_alarm", "failed", "pending", "differ"]
# The browser shows a case's defect as the answer to a yes-or-no question.
AS_YES_NO = {"defect": "yes", "clean": "no"}


def cases_address(
    *,
    judge: str | None = None,
    question: str | None = None,
    gold: str | None = None,
    mistake: Mistake | None = None,
    route: str | None = None,
    task: str | None = None,
    split: str | None = None,
    condition: str | None = None,
    variant: str | None = None,
    case: str | None = None,
) -> str:
    """Return the link, from a study's results folder, to the cases that meet every filter that is given.

    `judge` may be "cascade". `question` may be `DEFECT`, for whether a case has any defect. `case` opens one
    case. None lets everything through, while "" asks for the cases without a split, variant and so on.

    The kinds of `mistake`: `wrong` is any answer that is not the gold label; `missed` is a "no" where gold
    is "yes", and `false_alarm` the reverse; `failed` is no usable answer; `any` is wrong or failed;
    `pending` is not answered yet; `differ` is where judges gave different answers.
    """
    view = {
        "judge": judge,
        "question": question,
        "gold": gold,
        "mistake": mistake,
        "route": route,
        "task": task,
        "split": split,
        "condition": condition,
        "variant": variant,
        "case": case,
    }
    fragment = urlencode({name: value for name, value in view.items() if value is not None})
    return f"cases.html#{fragment}" if fragment else "cases.html"
