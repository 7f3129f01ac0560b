"""Where a study's files live in a project."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath

from judgetrial.common.records import Evaluation

STUDIES = Path("resources", "studies")


@dataclass(frozen=True)
class Layout:
    name: str
    root: Path = Path()

    def of(self, name: str) -> "Layout":
        return Layout(name, self.root)

    def shown(self, path: Path) -> str:
        """A path as messages give it: from the project's folder."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    @property
    def folder(self) -> Path:
        return self.root / STUDIES / self.name

    def local(self, file: str) -> Path:
        """A path from the study file, which may have been written on Windows."""
        return Path(os.path.normpath(self.folder / PureWindowsPath(file).as_posix()))

    @property
    def study_file(self) -> Path:
        return self.folder / "study.yaml"

    @property
    def evidence(self) -> Path:
        return self.folder / "evidence"

    @property
    def lock(self) -> Path:
        return self.evidence / "lock.json"

    @property
    def policy(self) -> Path:
        return self.evidence / "policy.json"

    @property
    def frozen_recorded_answers(self) -> Path:
        return self.evidence / "recorded-answers.jsonl"

    @property
    def seal(self) -> Path:
        return self.evidence / "seal.json"

    @property
    def journals(self) -> Path:
        return self.evidence / "journal"

    @property
    def scratch(self) -> Path:
        """What running jobs share: locks and the running total. Never published."""
        return self.folder / ".run"

    @property
    def heads(self) -> Path:
        return self.scratch / "heads"

    @property
    def build_lock(self) -> Path:
        """Held by the Snakemake process that builds this study."""
        return self.root / ".snakemake" / "judgetrial" / f"{self.name}.lock"

    @property
    def downloads(self) -> Path:
        return self.root / "resources" / "sources"

    @property
    def results(self) -> Path:
        return self.root / "results" / self.name

    @property
    def manifest(self) -> Path:
        return self.results / "manifest.json"

    @property
    def recorded_answers(self) -> Path:
        return self.results / "recorded-answers.jsonl"

    @property
    def texts(self) -> Path:
        return self.results / "case-text.jsonl"

    @cached_property
    def requests(self) -> Path:
        return self.results / "requests"

    def request(self, evaluation: Evaluation) -> str:
        """A plain string, because paths are slow by the hundred thousand."""
        return f"{self.requests}/{evaluation.judge}/{evaluation.stage}/{evaluation.id}.json"

    def responses(self, judge: str, stage: str, shard: int) -> Path:
        return self.results / "responses" / judge / f"{stage}-{shard}.jsonl"

    @property
    def live_command(self) -> str:
        return f"snakemake --cores 4 --config live={self.name}"

    def lacks(self, what: str) -> str:
        return f"{self.name} {what}, and this run may not call a model. To make the calls:\n  {self.live_command}"


def study_names(root: Path = Path()) -> list[str]:
    return sorted(path.parent.name for path in (root / STUDIES).glob("*/study.yaml"))
