"""Digests of what a job depends on and Snakemake does not watch: imported code, and the evidence."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from judgetrial.common import limits
from judgetrial.common.hashing import digest, file_sha256
from judgetrial.steps.build import Build

PACKAGE = Path(__file__).parents[1]
# The parts of the package in the order of imports: each may import only those before it.
LAYERS = (
    "common",
    "stats",
    "settings",
    "providers",
    "policies",
    "policy.py",
    "study",
    "inputs",
    "evidence",
    "plan",
    "calls",
    "importers",
    "scoring",
    "analysis",
    "report",
    "steps",
    "api",
    "workflow",
    "cli",
)


@cache
def code_digest(last_layer: str) -> str:
    """Digest the code that a job can run: the layers up to this one, and the steps themselves."""
    parts = ["__init__.py", "steps", "workflow", *LAYERS[: LAYERS.index(last_layer) + 1]]
    return digest([_part_digest(part) for part in parts])[:16]


@cache
def _part_digest(part: str) -> str:
    top = PACKAGE / part
    paths = [top, *sorted(top.rglob("*"))]
    return digest([file_sha256(path) for path in paths if path.suffix != ".pyc" and path.is_file()])


class FileDigests:
    """Digests of a project's files as they were when this run first read them."""

    def __init__(self) -> None:
        self._sha256 = cache(file_sha256)

    def _of(self, paths: Iterable[Path]) -> str:
        return digest([self._sha256(path) for path in paths])[:16]

    def sources(self, build: Build) -> str:
        """Digest the study file and the local files that it names."""
        # A file past the limit is about to be refused, and reading it would only delay that.
        return self._of(path for path in build.sources if path.stat().st_size <= limits.FILE_BYTES)

    def evidence(self, build: Build, judge: str = "*", stage: str = "*") -> str:
        """Digest the lock, policy and seal, with the journals of one judge and stage, or with all."""
        layout = build.layout
        frozen = [path for path in (layout.lock, layout.policy, layout.seal) if path.exists()]
        return self._of([*frozen, *layout.amendment_files(), *build.journals(judge, stage)])

    def locks(self, build: Build) -> str:
        """Digest the locks and policies that a study's manifest is checked against, or drawn from."""
        study, layout = build.study, build.layout
        others = [study.control and study.extends, study.cascade and study.cascade.policy.reused_study]
        layouts = [layout.of(other) for other in others if other]
        files = [path for other in layouts for path in (other.lock, other.policy) if path.exists()]
        files += layout.amendment_files()
        # Freezing only copies the manifest, which is no reason to write every request again.
        if (
            build.frozen
            and layout.manifest.exists()
            and self._sha256(layout.lock) != file_sha256(layout.manifest)
        ):
            files.append(layout.lock)
        return self._of(files)
