"""Deletes the results that new scores have outdated, and that no job of the run would replace."""

from contextlib import suppress

from judgetrial.common.files import write_whole
from judgetrial.common.hashing import digest, file_sha256
from judgetrial.common.layout import Layout
from judgetrial.steps.build import Build


def remove_outdated(build: Build) -> None:
    """Delete the pages of other scores, and what was built for a cascade or a draw that the study no longer has."""
    study, layout = build.study, build.layout
    _remove_pages_of_other_scores(layout, build.tables.facts.manifest)
    if not study.cascade:
        layout.fitted_policy.unlink(missing_ok=True)
    if not study.has_review_queue:
        _remove_queue(layout)
    if not study.labelling and layout.labelling.exists():
        from judgetrial.report.labelling.sheet import remove_sheet

        remove_sheet(layout)


def _remove_pages_of_other_scores(layout: Layout, manifest_hash: str) -> None:
    """Delete the pages with the cases' text if they show something else. `snakemake report` does not rebuild them."""
    tables = [file_sha256(layout.results / f"{name}.parquet") for name in ("scores", "routing")]
    shown = digest([manifest_hash, *tables]).encode()
    # Snakemake has deleted the earlier tables by now, so their hash is kept beside them.
    noted = layout.results / ".scores.sha256"
    if not (noted.exists() and noted.read_bytes() == shown):
        for page in ("cases.html", "queue/review.html"):
            (layout.results / page).unlink(missing_ok=True)
        write_whole(noted, shown)


def _remove_queue(layout: Layout) -> None:
    """Delete the review queue, but no file that a reviewer saved in its folder."""
    folder = layout.results / "queue"
    for name in ("index.html", "queue.csv", "review.html"):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
