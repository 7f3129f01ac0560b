"""Runs a command on each study, so that one broken study hides no other."""

from collections.abc import Callable
from pathlib import Path

from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout, study_names
from judgetrial.study.load import LoadedStudy, load_study


def for_each(root: Path, names: list[str], command: Callable[[LoadedStudy], None]) -> None:
    """Run a command on the named studies, or on all, and fail at the end if it failed for any."""
    names = names or study_names(root)
    if not names:
        raise UserError(
            f"{root / STUDIES} holds no study. Run this in the project's folder, or name that with -d."
        )
    broken = []
    for name in names:
        try:
            command(load_study(Layout(name, root)))
        except UserError as error:
            print(f"{name}: {error}")
            broken.append(name)
    if broken:
        raise UserError(f"see above for {', '.join(broken)}.")
