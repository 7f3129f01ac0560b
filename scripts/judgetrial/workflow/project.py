"""The files that the rules wire together. It is worked out from study files alone, so it is quick at any size."""

import secrets
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError, suggest
from judgetrial.common.hashing import digest, file_sha256
from judgetrial.common.layout import Layout
from judgetrial.study.load import LoadedStudy, load_study, local_files
from judgetrial.study.schema import CASCADE, DEV, ESCALATE, Study
from judgetrial.workflow.options import Options, read_options

PACKAGE = Path(__file__).parents[1]
# In the order of imports: a step depends on the code of its own subpackage and of those before it.
LAYERS = (
    *("common", "stats", "settings", "providers", "policies", "policy.py", "study", "inputs", "evidence"),
    *("plan", "calls", "importers", "cascade", "scoring", "analysis", "report"),
)

LARGE_BYTES = 25 << 20

_sha256 = cache(file_sha256)


@cache
def code_digest(layer: str) -> str:
    """Snakemake does not notice edits to imported modules."""
    tops = [PACKAGE / name for name in ["__init__.py", "workflow", *LAYERS[: LAYERS.index(layer) + 1]]]
    files = (path for top in tops for path in [top, *sorted(top.rglob("*"))])
    return files_digest(path for path in files if path.suffix != ".pyc" and path.is_file())


def files_digest(paths: Iterable[Path]) -> str:
    return digest([_sha256(path) for path in paths])[:16]


def result(name: str, *files: str) -> list[str]:
    return [f"results/{name}/{file}" for file in files]


class StudyFiles:
    """One study's place in the graph."""

    def __init__(self, name: str, options: Options, enforce: bool) -> None:
        self.enforce = enforce
        self.name, self.layout, self.options = name, Layout(name), options
        self.loaded: LoadedStudy = load_study(self.layout)
        self.study: Study = self.loaded.study
        self.stages = list(self.study.stage_judges)
        self.live = name == options.live
        if self.live and options.stage and options.stage not in self.stages:
            raise UserError(
                f"stage={options.stage}: {name} has no such stage. {suggest(options.stage, self.stages)}"
            )
        if self.live and self.study.restore:
            raise UserError(f"{name} restores published results and makes no calls. Use studies={name}.")
        self.frozen = self.layout.lock.exists()
        self.answerable = self.frozen or self.live or self.study.only_recorded or bool(self.study.restore)
        # A new value for each run makes Snakemake run the calling jobs again, however fresh their outputs are.
        self.run = secrets.token_hex(4) if self.live and not self.layout.seal.exists() else None

    @cached_property
    def sources(self) -> list[Path]:
        return local_files(self.loaded)

    @cached_property
    def sources_digest(self) -> str:
        # A file past the limit is about to be refused, and reading it would only delay that.
        return files_digest(path for path in self.sources if path.stat().st_size <= limits.FILE_BYTES)

    @cached_property
    def frozen_files(self) -> list[Path]:
        """The locks and policies that the plan is checked against, or drawn from."""
        others = [
            self.study.control and self.study.extends,
            self.study.cascade and self.study.cascade.policy.reused_study,
        ]
        layouts = [self.layout.of(other) for other in others if other]
        files = [path for layout in layouts for path in (layout.lock, layout.policy) if path.exists()]
        # Freezing only copies the manifest, which is no reason to write every request again.
        lock, manifest = self.layout.lock, self.layout.manifest
        differs = self.frozen and manifest.exists() and _sha256(lock) != file_sha256(manifest)
        return [*files, lock] if differs else files

    @property
    def plan(self) -> str:
        """What the answers are read against: the lock alone, wherever nothing may be sent."""
        if not self.answerable:
            return f"logs/{self.name}/refused"
        return (self.layout.lock if self.frozen and not self.live else self.layout.manifest).as_posix()

    def journals(self, judge: str = "*", stage: str = "*") -> list[Path]:
        patterns = {f"{judge}/{stage}.*.jsonl", f"{judge}/model.*.jsonl"}
        return sorted({path for pattern in patterns for path in self.layout.journals.glob(pattern)})

    def evidence_digest(self, judge: str = "*", stage: str = "*") -> str:
        closing = (path for path in (self.layout.lock, self.layout.policy, self.layout.seal) if path.exists())
        return files_digest([*closing, *self.journals(judge, stage)])

    def responses(self, stage: str | None = None, judge: str | None = None) -> list[str]:
        return [
            self.layout.responses(each, name, shard).as_posix()
            for each, name, shard in self.study.response_shards()
            if stage in (None, name) and judge in (None, each)
        ]

    @property
    def policy(self) -> list[str]:
        return result(self.name, "policy.json") if self.study.cascade else []

    @property
    def fitting_responses(self) -> list[str]:
        """All that a policy can be fitted on: the cheap judge's answers about development cases."""
        cascade = self.study.cascade
        return self.responses(DEV, cascade.first) if cascade and cascade.policy.needs_dev_answers else []

    def sends(self, stage: str) -> bool:
        last = ESCALATE if self.options.stage == CASCADE else self.options.stage or self.stages[-1]
        return bool(self.run) and self.stages.index(stage) <= self.stages.index(last)

    def call_inputs(self, judge: str, stage: str) -> dict[str, list[str]]:
        position, sends = self.stages.index(stage), self.sends(stage)
        gates = self.study.reviews(stage).values() if sends else ()
        # Reading a journal needs no order; sending does, and so does telling which cases escalate.
        earlier = self.stages[:position] if sends else [CASCADE] * (stage == ESCALATE)
        return {
            "plan": [self.plan],
            "run": [f"logs/{self.name}/run"] if sends else [],
            "previous": [file for name in earlier for file in self.responses(name)],
            "policy": self.policy if stage != DEV and (sends or stage == ESCALATE) else [],
            "audit": result(self.name, "review") if gates else [],
            "reviews": [str(path) for path in map(self.layout.local, gates) if path.is_file()],
            # While a study is live its journals grow, and would look newer than what was just written from them.
            "journals": [] if self.run else list(map(str, self.journals(judge, stage))),
        }

    def call_threads(self, judge: str, cores: int) -> int:
        """A local model's shards share out the cores, and other jobs wait."""
        settings = self.study.judges[judge]
        return max(1, cores // settings.shards) if self.run and settings.runs_on_this_machine else 1

    def is_large(self) -> bool:
        """Snakemake asks again when a job is ready, by which time the responses are there."""
        return sum(path.stat().st_size for path in map(Path, self.responses()) if path.exists()) > LARGE_BYTES

    @property
    def answers(self) -> dict[str, list[str]]:
        """The inputs of every job that reads the whole study's responses."""
        settings = list(map(str, self.sources))
        return {
            "plan": [self.plan],
            "responses": self.responses(),
            "policy": self.policy,
            "settings": settings,
        }

    def report_targets(self) -> list[str]:
        cascade = self.study.cascade
        routing = ["routing.csv"] if cascade and not cascade.shadow else []
        checks = ["published"] * bool(self.study.published) + ["required"] * (
            self.enforce and bool(self.study.require)
        )
        return [
            *result(self.name, "scores.csv", *routing, "report.html"),
            *(f"logs/{self.name}/{c}" for c in checks),
        ]

    def all_targets(self) -> list[str]:
        study = self.study
        reviewed = (
            study.label_review or study.reviews("") or any(task.authored for task in study.all_tasks.values())
        )
        with_text = result(self.name, "manifest.json", "cases.html", *["review"] * bool(reviewed))
        return [*self.report_targets(), *with_text, f"logs/{self.name}/closed"]

    def plan_targets(self) -> list[str]:
        return [*result(self.name, "review"), f"logs/{self.name}/planned"]


class Project:
    def __init__(self, config: Mapping[str, Any], *, enforce: bool = False) -> None:
        """With `enforce`, a study's `require` thresholds fail the run."""
        self.options, self.enforce = read_options(config), enforce
        self.problems: dict[str, str] = {}
        self._studies: dict[str, StudyFiles] = {}

    def __getitem__(self, name: str) -> StudyFiles:
        if name not in self._studies:
            self._studies[name] = StudyFiles(name, self.options, self.enforce)
        return self._studies[name]

    def works(self, name: str) -> bool:
        try:
            self[name]
        except UserError as error:
            self.problems[name] = str(error)
        return name not in self.problems

    @cached_property
    def chosen(self) -> list[StudyFiles]:
        """A broken study fails by itself, unless there is nothing else to do."""
        working = [self[name] for name in self.options.studies if self.works(name)]
        if not working:
            raise UserError("\n".join(self.problems.values()))
        return working

    @property
    def refusals(self) -> list[str]:
        return [f"logs/{name}/refused" for name in self.options.studies if not self.works(name)]

    def extended(self, name: str) -> dict[str, list[str]]:
        """The responses of the study that this one extends, if it has any to compare with."""
        parent = self[name].study.extends
        if not (parent and self.works(parent) and self[parent].answerable):
            return {"extended_plan": [], "extended_responses": []}
        return {"extended_plan": [self[parent].plan], "extended_responses": self[parent].responses()}

    def refusal(self, name: str) -> str:
        if not self.works(name):
            return self.problems[name]
        return self[name].layout.lacks("has no responses yet")
