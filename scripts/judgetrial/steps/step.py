"""What a step is, and a job: one step applied to one study."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from judgetrial.common.layout import Layout
from judgetrial.steps.build import Build


class Shard(NamedTuple):
    """One share of a judge's evaluations in one stage. Each has a response file."""

    judge: str
    stage: str
    number: int


@dataclass(frozen=True, eq=False)
class Step:
    """One kind of work: what it needs first, what it does, and the files that it writes."""

    name: str
    needs: Callable[["Job"], list["Job | Path"]]
    """The jobs that must finish first, and the files that it reads and no job writes."""
    action: Callable[["Job"], None]
    outputs: dict[str, str]
    """Paths by name, with the fields {study}, {judge}, {stage} and {shard}. A folder's path ends in a slash."""
    last_layer: str
    """The last subpackage, in the order of imports, whose code can change the outputs."""
    options: tuple[str, ...] = ()
    """The fields of `Options` that the action reads."""


@dataclass(frozen=True)
class Job:
    """One step applied to one study and, for the step that gets responses, to one shard."""

    step: Step
    build: Build
    shard: Shard | None = None

    @property
    def layout(self) -> Layout:
        """Where the study's files are."""
        return self.build.layout

    def output(self, name: str) -> Path:
        """Return the path of one of the step's outputs."""
        fields: dict[str, object] = {"study": self.layout.name}
        if self.shard:
            fields.update(judge=self.shard.judge, stage=self.shard.stage, shard=self.shard.number)
        return self.layout.locate(self.step.outputs[name].format_map(fields))

    def outputs(self) -> list[Path]:
        """Return the paths of all the files and folders that this job writes."""
        return [self.output(name) for name in self.step.outputs]

    def prerequisites(self) -> list["Job"]:
        """Return the jobs that must finish before this one starts."""
        return [need for need in self.step.needs(self) if isinstance(need, Job)]

    def inputs(self) -> list[Path]:
        """Return the files that this job waits for, which is how Snakemake orders jobs."""
        paths: list[Path] = []
        for need in self.step.needs(self):
            paths += need.outputs() if isinstance(need, Job) else [need]
        return paths

    def remove_outputs(self) -> None:
        """Delete what an earlier run of this job wrote. Evidence is never among it."""
        for path in self.outputs():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def run(self) -> None:
        """Do the step's work. Its prerequisites must have finished."""
        self.step.action(self)
