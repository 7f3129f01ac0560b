"""The steps, as the file names and parameters that Snakemake's rules take.

All of it is worked out from study files alone, so it is quick at any size.
"""

import secrets
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.steps.build import Build, Options
from judgetrial.steps.planning import REFUSE
from judgetrial.steps.reporting import ARTICLE
from judgetrial.steps.step import Job, Step
from judgetrial.workflow.digests import code_digest

# A study whose response files are together larger than this is large.
LARGE_BYTES = 25 << 20


def file_names(paths: Iterable[Path]) -> list[str]:
    """Spell paths as the rules do, each once."""
    return list(dict.fromkeys(path.as_posix() for path in paths))


def rule_outputs(step: Step, mark_folder: Callable[[str], str]) -> dict[str, str]:
    """Return a step's outputs by name, with each folder passed through Snakemake's `directory`."""
    return {
        name: mark_folder(path.removesuffix("/")) if path.endswith("/") else path
        for name, path in step.outputs.items()
    }


class Project:
    """The studies of one Snakemake run, whose working directory is the project's folder."""

    def __init__(self, names: list[str], options: Options) -> None:
        self.names = names
        self.options = options
        self._token = secrets.token_hex(4)
        self._builds: dict[str, Build] = {}
        self._problems: dict[str, str] = {}

    def __getitem__(self, name: str) -> Build:
        return self._builds.get(name) or Build(Layout(name), self.options, self._builds)

    def is_valid(self, name: str) -> bool:
        """Say whether a study's file loads, and fits this run's options."""
        try:
            self[name]
        except UserError as error:
            self._problems[name] = str(error)
        return name not in self._problems

    @cached_property
    def chosen(self) -> list[Build]:
        """The valid studies among those asked for. A broken one fails by itself, unless all are broken."""
        valid = [self[name] for name in self.names if self.is_valid(name)]
        if not valid:
            raise UserError("\n".join(self._problems.values()))
        return valid

    def targets(self, goals: Callable[[Build], list[Job]]) -> list[str]:
        """Return the files that a command asks for, given the jobs that it asks of each study."""
        outputs = [path for build in self.chosen for job in goals(build) for path in job.outputs()]
        broken = [name for name in self.names if not self.is_valid(name)]
        refusals = [REFUSE.outputs["never_written"].format(study=name) for name in broken]
        return [*file_names(outputs), *refusals]

    def articles(self) -> list[str]:
        """Return the article data of every chosen study that has answers."""
        return file_names(Job(ARTICLE, build).output("article") for build in self.chosen if build.has_answers)

    def job_params(self, step: Step, name: str) -> dict[str, Any]:
        """Return what a job's process is told. A change in any of it makes Snakemake run the job again.

        The values are strings and numbers, since a job's conda environment may hold another Python.
        """
        options: dict[str, Any] = {"mirror": self.options.mirror and str(self.options.mirror)}
        if self.options.live == name:
            options.update(live=name, stage=self.options.stage, limit=self.options.limit)
        return {
            "step": step.name,
            "code": code_digest(step.last_layer),
            "options": {key: options.get(key) for key in step.options},
        }

    def run_token(self, build: Build) -> str | None:
        """Return a value that is new in each live run, so that Snakemake runs the calling jobs again."""
        return self._token if build.may_send else None


def call_threads(build: Build, judge: str, cores: int) -> int:
    """Return the cores that a calling job takes. A local model's shards share out all, and other jobs wait."""
    settings = build.study.judges[judge]
    return max(1, cores // settings.shards) if build.may_send and settings.runs_on_this_machine else 1


def is_large(build: Build) -> bool:
    """Say whether a study's responses are large. Snakemake asks again once they have been written."""
    files = build.response_files(*build.stages)
    return sum(path.stat().st_size for path in files if path.exists()) > LARGE_BYTES
