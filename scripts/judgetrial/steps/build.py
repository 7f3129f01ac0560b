"""The state of one run: what was asked for, and what the steps have made of each study so far."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from judgetrial.common.errors import UserError, suggest
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.study.load import load_study, local_files
from judgetrial.study.schema import CASCADE, ESCALATE

if TYPE_CHECKING:
    from judgetrial.analysis.article import Article
    from judgetrial.policy import Policy
    from judgetrial.scoring.results import Results
    from judgetrial.scoring.tables import ScoredTables

# A study with more evaluations than this reads its plan again where it would otherwise keep it.
LARGE_EVALUATIONS = 150_000


@dataclass(frozen=True)
class Options:
    """What the user asked of one run."""

    live: str | None = None
    """The one study whose calls may be made."""
    stage: str | None = None
    """The last stage whose calls are made."""
    limit: int | None = None
    """The most calls that each judge makes."""
    mirror: Path | None = None
    """A folder that holds copies of pinned sources."""
    read_only: bool = False
    """Sources are read where they lie, and none is downloaded."""


class Build:
    """One study in one run.

    A step stores what it made here, so later steps in the same process do not read it again.
    In any other process, the same attribute is read from the step's output on first use.
    """

    def __init__(self, layout: Layout, options: Options, builds: dict[str, "Build"] | None = None) -> None:
        """`builds` holds the other studies of the same run by name, and gains this one."""
        self.layout = layout
        self.options = options
        self.loaded = load_study(layout)
        self.study = self.loaded.study
        if any(need.metric_limits for need in self.study.require):
            # Imported only then, because the metrics bring pandas with them.
            from judgetrial.analysis.requirements import check_metric_names

            check_metric_names(self.loaded)
        self.stages = list(self.study.stage_judges)
        self.live = options.live == layout.name
        if self.live:
            self._check_live_options()
        # Read once: a live run freezes and seals the study, and its jobs must not change meanwhile.
        self.frozen = layout.lock.exists()
        self.may_send = self.live and not layout.seal.exists()
        self._builds = {} if builds is None else builds
        self._builds[layout.name] = self

    def _check_live_options(self) -> None:
        name, stage = self.layout.name, self.options.stage
        if stage and stage not in self.stages:
            raise UserError(f"stage={stage}: {name} has no such stage. {suggest(stage, self.stages)}")
        if self.layout.is_copy:
            raise UserError(f"{name} is a published copy and makes no calls. Use studies={name}.")
        if self.study.restore:
            raise UserError(f"{name} restores published results and makes no calls. Use studies={name}.")

    def other(self, name: str) -> "Build":
        """Return another study of the same project, in the same run."""
        return self._builds.get(name) or Build(self.layout.of(name), self.options, self._builds)

    @property
    def has_answers(self) -> bool:
        """Whether there are answers to score, or this run may ask for them."""
        if self.layout.is_copy:
            return True
        return self.frozen or self.live or self.study.only_recorded or bool(self.study.restore)

    @cached_property
    def extended(self) -> "Build | None":
        """The study that this one extends, if it is valid by itself and has answers to compare with."""
        if not self.study.extends:
            return None
        try:
            parent = self.other(self.study.extends)
        except UserError:
            return None
        return parent if parent.has_answers else None

    @cached_property
    def earlier_periods(self) -> list["Build"]:
        """The studies that this one follows, directly or through others, oldest first."""
        if not self.study.follows:
            return []
        followed = self.other(self.study.follows)
        return [*followed.earlier_periods, followed]

    def sends(self, stage: str) -> bool:
        """Say whether this run may make the calls of a stage."""
        if not self.may_send:
            return False
        last = self.options.stage or self.stages[-1]
        if last == CASCADE:
            last = ESCALATE
        return self.stages.index(stage) <= self.stages.index(last)

    def response_files(self, *stages: str) -> list[Path]:
        """Return the response files of these stages."""
        shards = self.study.response_shards()
        return [
            self.layout.responses(judge, stage, number) for judge, stage, number in shards if stage in stages
        ]

    def journals(self, judge: str = "*", stage: str = "*") -> list[Path]:
        """Return the journal files that a judge's responses in a stage are read from. By default, all."""
        patterns = [f"{judge}/{stage}.*.jsonl", f"{judge}/model.*.jsonl"]
        return sorted({path for pattern in patterns for path in self.layout.journals.glob(pattern)})

    @cached_property
    def sources(self) -> list[Path]:
        """The study file, and the local files that it names."""
        return local_files(self.loaded)

    @cached_property
    def manifest(self) -> Manifest:
        """The plan that answers are read against: the lock, once there is one."""
        from judgetrial.evidence.manifests import read_manifest

        return read_manifest(self._manifest_file, self.layout)

    def manifest_for(self, judge: str, stage: str) -> Manifest:
        """Return the manifest if this process holds it, or else read just what one judge's calls in a stage need."""
        from judgetrial.evidence.manifests import read_part

        if "manifest" in vars(self):
            return self.manifest
        return read_part(self._manifest_file, self.layout, judge, stage)

    @property
    def _manifest_file(self) -> Path:
        return self.layout.lock if self.layout.lock.exists() else self.layout.manifest

    def free_plan_if_large(self) -> None:
        """Let go of a large study's manifest and responses. A step that needs them reads them again."""
        if "manifest" in vars(self) and len(self.manifest.evaluations) > LARGE_EVALUATIONS:
            del self.manifest
            vars(self).pop("results", None)

    @cached_property
    def policy(self) -> "Policy | None":
        """The cascade's policy. None without a cascade, and while none can be fitted."""
        from judgetrial.evidence.lock import read_fitted_policy

        return read_fitted_policy(self.layout) if self.study.cascade else None

    @cached_property
    def results(self) -> "Results":
        """Every planned evaluation with its response."""
        from judgetrial.scoring.results import load_results

        files = self.response_files(*self.stages)
        options = self.options
        return load_results(self.loaded, self.manifest, files, options.mirror, read_only=options.read_only)

    @cached_property
    def tables(self) -> "ScoredTables":
        """The scored tables."""
        from judgetrial.scoring.tables import read_tables

        return read_tables(self.layout.results)

    @cached_property
    def article(self) -> "Article":
        """Every number that the report shows."""
        from judgetrial.analysis.article import read_article

        return read_article(self.layout.results / "article.json")
