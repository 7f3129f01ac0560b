"""The step that writes the sheet and the page on which the drawn cases are labelled."""

from pathlib import Path

from judgetrial.common.errors import say
from judgetrial.common.files import write_whole
from judgetrial.steps.build import Build
from judgetrial.steps.planning import MANIFEST
from judgetrial.steps.reporting import SCORE
from judgetrial.steps.step import Job, Step


def sheet_needs(job: Job) -> list[Job | Path]:
    """Declare that the sheet needs the cases' text and, unless it is for a policy, the draw that scoring records."""
    build = job.build
    needs: list[Job | Path] = [Job(MANIFEST, build), *build.sources]
    return needs if _needs_no_answers(build) else [*needs, Job(SCORE, build)]


def _needs_no_answers(build: Build) -> bool:
    return bool(build.study.labelling and build.study.labelling.goal == "policy")


def write_sheet(job: Job) -> None:
    """Write the drawn cases for a labeller, and say what to do next."""
    from judgetrial.inputs.sources import Sources
    from judgetrial.report.labelling import sheet
    from judgetrial.scoring.draws import draw_and_read
    from judgetrial.scoring.results import with_later_labels

    build = job.build
    sources = Sources(build.layout, build.options.mirror)
    manifest, _ = with_later_labels(build.study, build.manifest, sources)
    assert build.study.labelling
    # Only the answers tell which of a comparison's recorded draws fits. Any other draw is found without them.
    is_comparison = build.study.labelling.goal == "comparison"
    drawn = draw_and_read(build.study, manifest, sources, build.results.responses if is_comparison else {})
    sheet.write_sheet(build.loaded, drawn)
    status = sheet.next_step(build.loaded, drawn)
    write_whole(job.output("status"), f"{status}\n".encode())
    say(status)


SHEET = Step(
    name="sheet",
    needs=sheet_needs,
    action=write_sheet,
    # The sheet is no output, because Snakemake would delete it with any labels that were typed into it.
    outputs={"status": "results/{study}/labelling/status.txt"},
    last_layer="report",
    options=("mirror",),
)


def sheet_jobs(build: Build, *, planning: bool = False) -> list[Job]:
    """Return the job that writes the sheet, if the study has one. While `planning`, only if it needs no answers."""
    wanted = _needs_no_answers(build) if planning else bool(build.study.labelling)
    return [Job(SHEET, build)] if wanted else []
