"""`judgetrial.run`: a study from its settings and cases to its verdict, in this process."""

import os
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judgetrial.api.functions import hand_over, take_functions
from judgetrial.api.project import start_project
from judgetrial.api.result import Result, page_jobs
from judgetrial.api.study_files import STUDY_FILE, save_study, study_files
from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout, check_study_name
from judgetrial.steps.build import Build, Options
from judgetrial.steps.build_lock import holding_build_lock
from judgetrial.steps.goals import article_jobs
from judgetrial.steps.reporting import ARTICLE, SCORE
from judgetrial.steps.runner import in_order, run_jobs
from judgetrial.steps.step import Job

if TYPE_CHECKING:
    import pandas as pd

AnyPath = str | os.PathLike[str]


def run(
    settings: Mapping[str, Any] | AnyPath,
    cases: "pd.DataFrame | None" = None,
    *,
    folder: AnyPath | None = None,
    name: str | None = None,
    live: bool = False,
    limit: int | None = None,
    stage: str | int | None = None,
    mirror: AnyPath | None = None,
) -> Result:
    """Run a study, and return its scores, metrics and verdict.

    The study is saved as an ordinary project, with every reply. A second call, or `snakemake` in that
    folder, pays for nothing that has been answered.

    Args:
        settings: A mapping with the keys of a study file, or the folder of a study that exists. A
            `python` judge's `function` may be the function itself.
        cases: A row for each case. With it, neither `cases` nor a `recorded` judge needs a `file`.
        folder: The project's folder, which is made if need be. Default: `trial`.
        name: The study's name in the project. Default: `study`.
        live: Allows calls to models. Without it, nothing is sent.
        limit: The most calls that each judge makes in this run.
        stage: The last stage whose calls are made in this run.
        mirror: A folder that holds copies of pinned sources.

    Raises:
        UserError: For a mistake in the settings or cases, for responses that are lacking without
            `live`, and when a live run has to stop. The message says what to do.
    """
    if isinstance(settings, Mapping):
        layout = _new_layout("trial" if folder is None else folder, "study" if name is None else name)
        saved, functions = take_functions(settings)
        files = study_files(saved, cases)
    elif cases is None and folder is None and name is None:
        layout, files, functions = _existing_layout(settings), None, {}
    else:
        raise UserError("cases=, folder= and name= go with a mapping of settings, not with a study's path.")
    options = _options(layout.name, live=live, limit=limit, stage=stage, mirror=mirror)
    with holding_build_lock(layout):
        if files:
            save_study(layout, files, options.mirror)
            start_project(layout.root)
        build = Build(layout, options)
        hand_over(functions, build.loaded)
        _build_article(build)
        return Result(build)


def _build_article(build: Build) -> None:
    """Run the steps up to the article data, and delete the pages if they no longer show it."""
    article_file = Job(ARTICLE, build).output("article")
    before = article_file.read_bytes() if article_file.exists() else None
    done: list[Job] = []
    for other in filter(None, [build.extended, *build.earlier_periods]):
        # First, so that the other study's lock is not held while this one's calls are made.
        jobs = in_order([Job(SCORE, other)], done)
        with holding_build_lock(other.layout):
            run_jobs(jobs)
        done += jobs
    run_jobs(in_order(article_jobs(build), done))
    if article_file.read_bytes() != before:
        for job in page_jobs(build):
            job.remove_outputs()


def _absolute(path: AnyPath) -> Path:
    """Return a path that stays right if the working directory changes."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def _new_layout(folder: AnyPath, name: str) -> Layout:
    """Return the layout of the study that `run()` is to write."""
    check_study_name(name)
    root = _absolute(folder)
    if root.is_file():
        raise UserError(f"folder={str(folder)!r} is a file. Give a folder for the project.")
    return Layout(name, root, from_python=True)


def _existing_layout(path: object) -> Layout:
    """Return the layout of a study, given its folder or its study file."""
    if not isinstance(path, str | os.PathLike):
        raise UserError(
            f"run() takes a mapping of settings or a study's folder, not a {type(path).__name__}."
        )
    folder = _absolute(path)
    if folder.name == STUDY_FILE:
        folder = folder.parent
    if not (folder.parent.match(STUDIES.as_posix()) and (folder / STUDY_FILE).is_file()):
        raise UserError(
            f"{path} is not a study. Give the folder PROJECT/{STUDIES}/NAME that holds its {STUDY_FILE}."
        )
    return Layout(folder.name, folder.parents[len(STUDIES.parts)], from_python=True)


def _options(name: str, *, live: object, limit: object, stage: object, mirror: AnyPath | None) -> Options:
    """Check the arguments that decide what may be spent."""
    if not isinstance(live, bool):
        raise UserError(f"live={live!r}: give True or False.")
    if not live and not (limit is None and stage is None):
        raise UserError("stage= and limit= belong to a live run. Add live=True.")
    if limit is not None and (isinstance(limit, bool) or not isinstance(limit, Integral) or int(limit) < 0):
        raise UserError(f"limit={limit!r}: give a whole number of calls.")
    return Options(
        live=name if live else None,
        stage=None if stage is None else str(stage),
        limit=None if limit is None else int(limit),
        mirror=None if mirror is None else _absolute(mirror),
    )
