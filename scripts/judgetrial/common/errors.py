"""Mistakes that a user can mend. They are shown as a few lines, never as a traceback."""

import logging
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

SHOWN = 25
RESTORE = "Restore it from git or a backup."


class UserError(Exception):
    """A mistake that the user can mend. The message names the file, the place and the remedy."""


def say(message: str) -> None:
    """Tell the user: on the terminal, and in the job's log if there is one."""
    logging.getLogger("judgetrial").warning("%s", message)


def refuse(heading: str, problems: Sequence[str], remedy: str = "") -> None:
    """Raise all of a file's problems together. With none, do nothing."""
    if problems:
        raise UserError(listed(heading, problems, remedy))


def listed(heading: str, problems: Sequence[str], remedy: str = "") -> str:
    """Word a message that lists problems under a heading. A long list is cut short."""
    lines = [heading, *(f"  {problem}" for problem in problems[:SHOWN])]
    if len(problems) > SHOWN:
        lines.append(f"  ... and {len(problems) - SHOWN:,} more")
    return "\n".join([*lines, remedy] if remedy else lines)


def suggest(word: str, known: Iterable[str]) -> str:
    """Word a hint for an unknown name: its likely spelling, or else what there is to choose from."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    names = [brief(name) for name in by_folded.values()]
    return f"Known: {', '.join(names[:12]) or 'none'}{', ...' if len(names) > 12 else ''}."


def brief(value: object, width: int = 60) -> str:
    """Shorten and quote a user's value for a message."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 3] + "...")
