"""A note of a study's journals, kept outside the work tree, so that evidence which has gone is missed.

It lies in the git directory, which no stash, clean or checkout touches, or else in the user's state folder.
It holds names, lengths and hashes, and no text.
"""

import heapq
import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from judgetrial.common.errors import RESTORE, refuse
from judgetrial.common.files import write_json, write_whole
from judgetrial.common.hashing import sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest, Record

MARKER_FORMAT = 2
# Enough cases to know a study again, also after some were added or dropped.
KNOWN_CASES = 64


class Marker(Record):
    """What tells the study that made the calls from a new one at the same path."""

    format: int
    manifest: str
    cases: list[str]
    """The lowest few of its cases' hashes."""
    files: list[tuple[int, int]]
    """The inode and change time of the files around the evidence. A copy or a new project has others."""


def _key(path: Path) -> str:
    return sha256(os.fsencode(path))[:32]


def _in_git(layout: Layout) -> Path | None:
    """The marker's folder in the git directory, if the study lies in a repository."""
    study = layout.folder.resolve()
    for top in study.parents:
        git = top / ".git"
        with suppress(OSError):
            if git.is_file():
                # A linked work tree or a submodule names its git directory in this file.
                git = top / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
            if (git / "HEAD").is_file():
                return git / "judgetrial" / _key(study.relative_to(top))
    return None


def _folders(layout: Layout) -> list[Path]:
    """The folders in which a study's marker may lie, the preferred one first."""
    folders = [in_git] if (in_git := _in_git(layout)) else []
    # A user without a home folder has no state folder either.
    with suppress(RuntimeError):
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        folders.append(state / "judgetrial" / _key(layout.folder.resolve()))
    return folders


def _files_around(layout: Layout) -> list[tuple[int, int]]:
    """Identify the files beside the evidence and at the top of the project."""
    paths = [*layout.folder.glob("*"), *layout.root.glob("Snakefile"), layout.scratch / ".gitignore"]
    stats = [path.stat() for path in paths if path.is_file()]
    return [(stat.st_ino, stat.st_ctime_ns) for stat in stats]


def _is_about(folder: Path, layout: Layout, manifest: Manifest) -> bool:
    """Whether a folder holds a marker of this study, and not of an earlier one at the same path."""
    try:
        marker = msgspec.json.decode((folder / "marker.json").read_bytes(), type=Marker)
    except (OSError, msgspec.DecodeError):
        return False
    if layout.lock.exists() and marker.manifest != manifest.sha256:
        return False
    if not set(marker.files).isdisjoint(_files_around(layout)):
        return True
    # Git may have rewritten every file.
    return folder == _in_git(layout) and not set(marker.cases).isdisjoint(c.hash for c in manifest.cases)


def noted_length(head: Path) -> int:
    """Read how far a journal file had been written, from the side file that notes it."""
    return int(head.read_bytes().strip(b"\0") or 0) if head.exists() else 0


def lost_journals(layout: Layout, heads: Path) -> dict[str, str]:
    """The journal files that are gone, or shorter than a folder of lengths says, each with what befell it."""
    lost = {}
    for head in sorted(heads.glob("*/[!.]*.jsonl")):
        name = head.relative_to(heads).as_posix()
        if not (layout.journals / name).exists():
            lost[name] = "is missing"
        elif (layout.journals / name).stat().st_size < noted_length(head):
            lost[name] = "has lost its end"
    return lost


def missed_by_markers(layout: Layout, manifest: Manifest | None) -> dict[str, str]:
    """The lost journal files that the study's markers know of. Without a manifest, any marker at its path counts."""
    lost: dict[str, str] = {}
    for folder in _folders(layout):
        if manifest is None or _is_about(folder, layout, manifest):
            lost |= lost_journals(layout, folder / "heads")
    return lost


def afresh_hint(layout: Layout) -> str:
    """The sentence that tells how to go on without lost evidence."""
    return f"To go on without it, and pay for its calls again:\n  {layout.resolve_command('--afresh')}"


def refuse_lost_evidence(layout: Layout, manifest: Manifest) -> None:
    """Raise a UserError if calls were made here whose journal has gone since."""
    problems = [
        f"{layout.shown(layout.journals / name)} {fate}"
        for name, fate in missed_by_markers(layout, manifest).items()
        # Where .run/ still has a file's length, reading the file has checked it.
        if not ((layout.heads / name).exists() and (layout.journals / name).exists())
    ]
    refuse(
        f"{layout.name} has made calls whose evidence is gone, so they would be paid for again:",
        problems,
        f"{RESTORE} After `git stash`, `git stash pop` does that.\n{afresh_hint(layout)}",
    )


def remember(layout: Layout, manifest: Manifest) -> None:
    """Write the study's marker as a run starts. Where no folder can be written, the run goes without."""
    cases = heapq.nsmallest(KNOWN_CASES, {case.hash for case in manifest.cases})
    marker = Marker(MARKER_FORMAT, manifest.sha256, cases, _files_around(layout))
    forget(layout)
    for folder in _folders(layout):
        with suppress(OSError):
            write_json(folder / "marker.json", marker)
            for path in layout.journal_files():
                head = folder / "heads" / path.relative_to(layout.journals)
                write_whole(head, b"%020d" % path.stat().st_size)
            return


def forget(layout: Layout) -> None:
    """Remove the study's markers."""
    for folder in _folders(layout):
        shutil.rmtree(folder, ignore_errors=True)


def marker_heads(layout: Layout) -> Path | None:
    """The folder in which the study's marker notes its journals' lengths, if it has a marker."""
    for folder in _folders(layout):
        if os.access(folder / "marker.json", os.W_OK):
            return folder / "heads"
    return None
