"""Where a study's files live in a project."""

import os
import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath

from judgetrial.common.errors import UserError
from judgetrial.common.records import Evaluation

STUDIES = Path("resources", "studies")
RESULTS = "results"
_PACKAGE = Path(__file__).resolve().parents[1]
# The folder of the Snakefile, rules and profiles. A wheel carries it inside the package.
WORKFLOW_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


@dataclass(frozen=True)
class Layout:
    """The paths of one study's files, given its name and the project's folder."""

    name: str
    root: Path = Path()
    results_root: Path | None = None
    """A folder that stands in for the project's results/, to rebuild them without touching the project."""
    from_python: bool = False
    """Whether messages should advise a call of `judgetrial.run`, and not a Snakemake command."""

    def of(self, name: str) -> "Layout":
        """Return the layout of another study in the same project."""
        return replace(self, name=name)

    def shown(self, path: Path) -> str:
        """Spell a path as messages give it: from the project's folder."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def locate(self, path: str) -> Path:
        """Return the file meant by a path from the project's folder. Results go to `results_root`, if set."""
        if self.results_root and Path(path).is_relative_to(RESULTS):
            return self.results_root / Path(path).relative_to(RESULTS)
        return self.root / path

    def local(self, file: str) -> Path:
        """Return the file meant by a path in the study file, which may have been written on Windows."""
        return Path(os.path.normpath(self.folder / PureWindowsPath(file).as_posix()))

    @property
    def folder(self) -> Path:
        """The study's own folder: its settings, cases and evidence."""
        return self.root / STUDIES / self.name

    @property
    def study_file(self) -> Path:
        """The study's settings."""
        return self.folder / "study.yaml"

    @property
    def reviewed(self) -> Path:
        """The labels that reviewers saved from the review queue."""
        return self.folder / "reviewed.csv"

    @property
    def evidence(self) -> Path:
        """The folder of all that cannot be made again without paying."""
        return self.folder / "evidence"

    @property
    def lock(self) -> Path:
        """The manifest as it froze with the first call."""
        return self.evidence / "lock.json"

    @property
    def policy(self) -> Path:
        """The cascade's policy as it froze."""
        return self.evidence / "policy.json"

    @property
    def frozen_recorded_answers(self) -> Path:
        """The recorded judges' answers as they froze."""
        return self.evidence / "recorded-answers.jsonl"

    @property
    def seal(self) -> Path:
        """The checksums of a finished study's evidence."""
        return self.evidence / "seal.json"

    @property
    def journals(self) -> Path:
        """The folder of every call's intent and raw outcome."""
        return self.evidence / "journal"

    @property
    def amendments(self) -> Path:
        """The folder of the logged changes to a frozen study."""
        return self.evidence / "amendments"

    def journal_files(self, judge: str = "*") -> list[Path]:
        """Return the journal files of one judge or of all, in order, without hidden files."""
        return sorted(self.journals.glob(f"{judge}/[!.]*.jsonl"))

    def amendment_files(self) -> list[Path]:
        """Return the files of the study's amendments, oldest first."""
        return sorted(self.amendments.glob("[0-9]*.json"))

    @property
    def draws(self) -> Path:
        """The folder of the draws for labelling."""
        return self.evidence / "draws"

    def draw_files(self) -> list[Path]:
        """Return the files of the study's draws, oldest first."""
        return sorted(self.draws.glob("[0-9]*.json"))

    @property
    def copy(self) -> Path:
        """The folder that a published copy has in place of evidence."""
        return self.folder / "published-copy"

    @property
    def is_copy(self) -> bool:
        """Whether `judgetrial publish` wrote this study, which then has answers but no cases, and makes no calls."""
        return self.copy.is_dir() and not self.evidence.exists()

    @property
    def scratch(self) -> Path:
        """What running jobs share: locks and the running total. Never published."""
        return self.folder / ".run"

    @property
    def heads(self) -> Path:
        """The folder that notes how far each journal has been written, so that a cut one is noticed."""
        return self.scratch / "heads"

    @property
    def build_lock(self) -> Path:
        """The file lock held by the process that builds this study."""
        return self.root / ".snakemake" / "judgetrial" / f"{self.name}.lock"

    @property
    def build_started(self) -> Path:
        """An empty file whose time says when Snakemake last began to build this study."""
        return self.build_lock.with_suffix(".started")

    @property
    def downloads(self) -> Path:
        """The folder of the project's pinned sources, each named by its hash."""
        return self.root / "resources" / "sources"

    @property
    def results(self) -> Path:
        """The folder of all that is derived from the study, and costs nothing to delete."""
        return (self.results_root or self.root / RESULTS) / self.name

    @property
    def manifest(self) -> Path:
        """The plan: the study's cases, evaluations and request hashes."""
        return self.results / "manifest.json"

    @property
    def fitted_policy(self) -> Path:
        """The cascade's policy as this build uses it, frozen or not."""
        return self.results / "policy.json"

    @property
    def recorded_answers(self) -> Path:
        """The recorded judges' answers, as read from their tables."""
        return self.results / "recorded-answers.jsonl"

    @property
    def texts(self) -> Path:
        """The cases' text, which the manifest leaves out."""
        return self.results / "case-text.jsonl"

    @property
    def labelling(self) -> Path:
        """The folder of the sheet and the page on which the drawn cases are labelled."""
        return self.results / "labelling"

    @cached_property
    def requests(self) -> Path:
        """The folder of the request files."""
        return self.results / "requests"

    def request(self, evaluation: Evaluation) -> str:
        """Return an evaluation's request file, as a string because paths are slow by the hundred thousand."""
        return f"{self.requests}/{evaluation.judge}/{evaluation.stage}/{evaluation.id}.json"

    def responses(self, judge: str, stage: str, shard: int) -> Path:
        """Return the response file of one shard of a judge's evaluations in a stage."""
        return self.results / "responses" / judge / f"{stage}-{shard}.jsonl"

    @property
    def live_command(self) -> str:
        """What the user runs to make the study's calls."""
        if self.from_python:
            return f"judgetrial.run({str(self.folder)!r}, live=True)"
        return f"snakemake --cores 4 --config live={self.name}"

    def resolve_command(self, decision: str) -> str:
        """What the user runs to log a decision, such as `--labels`."""
        folder = f" -d {shlex.quote(str(self.root))}" if self.from_python else ""
        return f'judgetrial resolve {self.name}{folder} {decision} --reason "..."'

    def lacks(self, what: str) -> str:
        """Word the error of a study that needs calls, in a run that may make none."""
        return f"{self.name} {what}, and this run may not call a model. To make the calls:\n  {self.live_command}"


def check_study_name(name: object) -> None:
    """Refuse a name that could not be a new study's folder, and a wildcard of the rules."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,63}", name)):
        raise UserError(f"name={name!r}: a name holds up to 64 letters, digits, `_`, `.` and `-`.")


def study_names(root: Path = Path()) -> list[str]:
    """Return the names of a project's studies."""
    return sorted(path.parent.name for path in (root / STUDIES).glob("*/study.yaml"))
