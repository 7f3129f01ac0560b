"""The table or folder of runs that `init` and `next` are given, and its copy in the new study."""

import shutil
from pathlib import Path

from judgetrial.api.project import copy_if_absent
from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout


def check_cases(cases: Path, layout: Layout) -> None:
    """Refuse cases that are not there, and a folder whose files include the project's studies."""
    if not cases.exists():
        raise UserError(f"{cases}: no such file or folder. Check its name.")
    if (layout.root / STUDIES).exists() and layout.folder.resolve().is_relative_to(cases.resolve()):
        raise UserError(f"{cases} holds the project itself. Give the folder that holds the new cases alone.")


def copy_cases(cases: Path, layout: Layout) -> None:
    """Copy a table or a folder of runs into a study's folder, unless it is there."""
    target = layout.folder.resolve() / cases.resolve().name

    def left_out(folder: str, names: list[str]) -> list[str]:
        # A new project may lie inside the folder, which must not be copied into itself.
        return [name for name in names if name.startswith(".") or target.is_relative_to(Path(folder, name))]

    if cases.is_file():
        copy_if_absent(cases, target)
    elif not target.exists():
        shutil.copytree(cases.resolve(), target, ignore=left_out)
