"""Puts the workflow and one example inside the wheel, so that a project needs no copy of the rules."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED = (
    "Snakefile",
    "rules",
    "scripts/*.py",
    "envs/*.yaml",
    "profiles",
    "schemas",
    "resources/studies/mmlu",
)


class Bundle(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install uses the checkout's own.
        if version == "standard":
            root = Path(self.root)
            for path in (path for pattern in BUNDLED for path in root.glob(pattern)):
                build_data["force_include"][str(path)] = (
                    f"judgetrial/bundled/{path.relative_to(root).as_posix()}"
                )
