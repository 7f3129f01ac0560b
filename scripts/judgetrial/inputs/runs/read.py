"""A folder or a file of agent runs, as a table of evidence packets."""

import logging
import os
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.common.hashing import file_sha256
from judgetrial.inputs.redaction.redactor import Redactor
from judgetrial.inputs.runs.checks import run_check, verdict
from judgetrial.inputs.runs.formats import FORMATS, read_runs
from judgetrial.inputs.runs.model import Run, as_text
from judgetrial.inputs.runs.own_checks import final_results
from judgetrial.inputs.runs.packets import MIN_BOUND, pack, whole_packet
from judgetrial.inputs.runs.run_file import INSPECT_SUFFIX, JSON_START, JSON_SUFFIXES, open_run_file
from judgetrial.inputs.runs.spool import Packet, Spool
from judgetrial.settings.checks import RECORDED, Check
from judgetrial.settings.redaction import Redaction

log = logging.getLogger(__name__)


def read_packets(
    path: Path,
    name: str,
    *,
    bound: int,
    checks: Mapping[str, Check],
    cut: bool = False,
    redaction: Redaction | None = None,
    passed_over: list[str] | None = None,
) -> list[Packet]:
    """Make a packet for every run under `path`, which messages call `name`.

    A packet holds its whole run or, with `cut`, at most `bound` characters of it. Its secrets are masked
    as `redaction` says; by default, its keys and tokens. Files with no runs are named in `passed_over`.
    """
    if bound < MIN_BOUND:
        raise UserError(f"{name}: a bound of {bound} characters is too small. Give at least {MIN_BOUND}.")
    if RECORDED in checks:
        raise UserError(f"checks: {RECORDED!r} names the run's own checks. Give yours another name.")
    if not path.exists():
        raise UserError(f"{name}: no such file or folder. Check its name.")
    packets: dict[str, Packet] = {}
    spool = Spool()
    redactor = Redactor(redaction or Redaction())
    problems: list[str] = []
    for file, shown, stem in _files(path, name, problems):
        earlier_problems = len(problems)
        runs = _read(file, shown, problems, chosen=file == path)
        if not runs and file != path and len(problems) == earlier_problems:
            log.warning("%s holds no runs, and is passed over.", shown)
            if passed_over is not None:
                passed_over.append(shown)
        sha256 = file_sha256(file) if runs else ""
        redacted = [redactor.mask_run(run) for run in runs]
        ids = _ids(stem, [masked_run for masked_run, _ in redacted], alone=file == path)
        for position, (case, run, (masked_run, masked)) in enumerate(
            zip(ids, runs, redacted, strict=True), 1
        ):
            if case in packets:
                problems.append(
                    f"{shown}: the id {brief(case)} is also that of {packets[case].source['file']}"
                )
            # Checks read the run as it was: they give only a verdict, and may need what a mask hides.
            results = final_results(run)
            text, kept = whole_packet(masked_run)
            packet = whole = spool.add(text)
            if cut and len(text) > bound:
                text, kept = pack(masked_run, bound, results)
                packet = spool.add(text)
            packets[case] = Packet(
                id=case,
                shown=packet,
                whole=whole,
                fields=masked_run.fields,
                source={"file": shown, "sha256": sha256, "run": position, **kept},
                checks={RECORDED: verdict(results.values())}
                | {key: run_check(check, run) for key, check in checks.items()},
                masked=masked,
            )
    problems, _ = redactor.mask_value(problems)
    refuse(f"{name}: some runs cannot be read.", problems, "Mend or rename these files, or move them away.")
    if not packets:
        known = ", ".join(format.name for format in FORMATS)
        raise UserError(f"{name}: no runs found. These formats are read: {known}.")
    return list(packets.values())


def _files(path: Path, name: str, problems: list[str]) -> Iterator[tuple[Path, str, str]]:
    """List each file with its name in messages and the start of its ids, in the same order on every system."""
    if not path.is_dir():
        yield path, name, PurePosixPath(name.replace("\\", "/")).stem
        return

    def relative(file: Path) -> str:
        # macOS decomposes accents in file names.
        text = os.fsencode(file.relative_to(path).as_posix()).decode(errors="replace")
        return unicodedata.normalize("NFC", text)

    def unreadable(error: OSError) -> None:
        problems.append(f"{name}/{relative(Path(error.filename))}: {error.strerror}")

    paths = []
    seen: set[Path] = set()
    for folder, folders, files in os.walk(path, onerror=unreadable, followlinks=True):
        real = Path(folder).resolve()
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith("."))
        if real not in seen:
            paths += [Path(folder, file) for file in files if not file.startswith(".")]
        seen.add(real)
    for inner, file in sorted((relative(file), file) for file in paths):
        yield file, f"{name.rstrip('/')}/{inner}", str(PurePosixPath(inner).with_suffix(""))


def _read(file: Path, shown: str, problems: list[str], *, chosen: bool) -> list[Run]:
    """Read one file's runs, adding its faults to `problems`. `chosen` says that the study names this very file."""
    runs = []
    try:
        if shown.lower().endswith((".gz", ".bz2", ".xz", ".zst")) and ".json" in shown.lower():
            problems.append(f"{shown}: compressed; unpack it first")
        elif chosen or may_hold_runs(file):
            run_file = open_run_file(file, shown)
            runs = read_runs(run_file)
            problems += run_file.problems
    except UserError as error:
        problems.append(str(error))
    except OSError as error:
        problems.append(f"{shown}: {error.strerror}")
    return runs


def may_hold_runs(file: Path) -> bool:
    """Whether a file in a folder is worth reading: it has a known suffix, or it starts as JSON."""
    if file.suffix.lower() in (*JSON_SUFFIXES, INSPECT_SUFFIX, ".md", ".markdown"):
        return True
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return bool(JSON_START.match(stream.read(256).decode("utf-8-sig", errors="replace")))


def _ids(stem: str, runs: list[Run], *, alone: bool) -> list[str]:
    """Give ids to one file's runs: the file's name, their own ids or positions, or both.

    `alone` says that there is no other file, so that distinct ids need no file name before them.
    """
    own = [as_text(run.fields.get("id")) for run in runs]
    distinct = all(own) and len(set(own)) == len(own)
    if distinct and alone:
        return own
    if len(runs) == 1:
        return [stem]
    return [f"{stem}#{one}" for one in (own if distinct else range(1, len(runs) + 1))]
