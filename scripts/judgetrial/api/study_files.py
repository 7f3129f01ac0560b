"""Writes the study that `run()` was given as an ordinary study's files, without harm to what is there."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import yaml

from judgetrial.common.errors import UserError, refuse
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import file_sha256, sha256
from judgetrial.common.layout import Layout
from judgetrial.plan.freeze_check import LabelsChanged
from judgetrial.plan.manifest import check_plan
from judgetrial.study.load import load_study

if TYPE_CHECKING:
    import pandas as pd

STUDY_FILE = "study.yaml"
CASES_FILE = "cases.jsonl"
# The hashes of the files that `run()` wrote. A file with any other hash holds the user's own work.
OWN_HASHES = ".written-by-run"
# The keys by which a source says where its rows are.
ORIGINS = {"file", "url", "runs", "languages"}


def study_files(settings: Mapping[str, Any], cases: "pd.DataFrame | None") -> dict[str, bytes]:
    """Return the contents of the study's files by name: the cases, if a frame is given, and the settings."""
    # These bring pandas, which a study that is already saved needs only after its calls.
    from judgetrial.api.frames import case_columns, json_lines
    from judgetrial.api.values import plain

    try:
        study = plain(settings)
    except ValueError as error:
        raise UserError(f"The settings: {error}.") from None
    files = {}
    if cases is not None:
        columns = case_columns(cases)
        _point_to_frame(study, cases, columns)
        files[CASES_FILE] = json_lines(columns)
    files[STUDY_FILE] = yaml.dump(
        study, Dumper=_StudyDumper, sort_keys=False, allow_unicode=True, width=1_000_000, encoding="utf-8"
    )
    return files


class _StudyDumper(yaml.SafeDumper):
    """Writes YAML whose text reads back exactly, whatever line breaks and control characters it holds."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


def _point_to_frame(study: dict[str, Any], frame: "pd.DataFrame", columns: dict[str, list[Any]]) -> None:
    """Give the saved frame as `file` to the cases and the recorded judges that name no source of their own."""
    from judgetrial.api.frames import ID, default_id

    tasks = _mappings_in(study.get("tasks")) or [study]
    for task in tasks:
        if task.get("cases") is None:
            task["cases"] = {}
    case_sources = _without_origin([task["cases"] for task in tasks])
    recorded = [judge for judge in _mappings_in(study.get("judges")) if judge.get("provider") == "recorded"]
    judge_sources = _without_origin(recorded)
    if not (case_sources or judge_sources):
        raise UserError("cases= would not be used, because the settings name a file. Remove `cases.file`.")
    for source in [*case_sources, *judge_sources]:
        source["file"] = CASES_FILE
    for source in case_sources:
        if source.get("id") and source["id"] != ID:
            continue
        column = default_id(frame, columns)
        # A study that extends or follows another keeps that one's choice, which may be this same column.
        if source.get("id") or not (study.get("extends") or study.get("follows")):
            source["id"] = column
    if len(case_sources) == 1 and (case_id := case_sources[0].get("id")):
        for source in judge_sources:
            source.setdefault("id", case_id)


def _mappings_in(named: Any) -> list[dict[str, Any]]:
    """Return the mappings among a mapping's values. What has another shape is refused when the study loads."""
    return [value for value in named.values() if isinstance(value, dict)] if isinstance(named, dict) else []


def _without_origin(sources: list[Any]) -> list[dict[str, Any]]:
    return [source for source in sources if isinstance(source, dict) and not any(map(source.get, ORIGINS))]


def save_study(layout: Layout, files: dict[str, bytes], mirror: Path | None) -> None:
    """Put the study's files in place. The caller holds the build lock.

    Nothing is replaced if the user wrote or edited it, or if the new files contradict the study's evidence.
    """
    hashes = {name: sha256(data) for name, data in files.items()}
    on_disk = {name: file_sha256(layout.folder / name) for name in files if (layout.folder / name).exists()}
    if on_disk == hashes:
        return
    record = layout.folder / OWN_HASHES
    own = record.read_text(encoding="utf-8").split() if record.exists() else []
    refuse(
        "These files hold work that run() did not write, and would be lost:",
        [str(layout.folder / name) for name, digest in on_disk.items() if digest not in (*own, hashes[name])],
        f"Choose another name=, or run the study as it is: judgetrial.run({str(layout.folder)!r})",
    )
    if layout.lock.exists():
        _check_against_lock(layout, files, mirror)
    # The old hashes stay, in case this is interrupted between two files.
    write_whole(record, "\n".join([*on_disk.values(), *hashes.values(), ""]).encode())
    for name, data in files.items():
        if on_disk.get(name) != hashes[name]:
            write_whole(layout.folder / name, data, durable=True)


@dataclass(frozen=True)
class _DraftLayout(Layout):
    """A study's layout in which the files of a draft folder stand in for the study's own."""

    draft: Path = Path()

    def of(self, name: str) -> Layout:
        return Layout(name, self.root)

    def shown(self, path: Path) -> str:
        return super().shown(self.folder / path.name if path.parent == self.draft else path)

    def local(self, file: str) -> Path:
        """Return the draft folder's copy of a study's file, if it has one."""
        path = super().local(file)
        drafted = self.draft / path.name
        return drafted if path.parent == self.folder and drafted.exists() else path

    @property
    def study_file(self) -> Path:
        return self.draft / STUDY_FILE


def _check_against_lock(layout: Layout, files: dict[str, bytes], mirror: Path | None) -> None:
    """Refuse files that would change what a frozen study asked, before any of its own is replaced."""
    if not layout.study_file.exists():
        # A study is known by this file, and there is none to lose.
        write_whole(layout.study_file, files[STUDY_FILE])
    with TemporaryDirectory(dir=layout.folder, prefix=".draft-") as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        try:
            check_plan(load_study(_DraftLayout(layout.name, layout.root, draft=Path(folder))), mirror)
        except LabelsChanged:
            # They are saved, so that the command which the build names next can log them.
            return
        except UserError as error:
            raise UserError(
                f"{error}\nThe saved study is as it was. To start another from these settings, change name=."
            ) from None
