"""`judgetrial publish`: a copy of a study that holds no case text, and rebuilds the same scores."""

import filecmp
import shlex
import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from judgetrial.api.project import start_project
from judgetrial.cli.publishing.names import Names
from judgetrial.cli.publishing.records import Copier
from judgetrial.cli.publishing.settings import write_settings
from judgetrial.common.errors import UserError, refuse
from judgetrial.common.layout import Layout
from judgetrial.scoring.copies import write_copy
from judgetrial.steps.build import Build, Options
from judgetrial.steps.reporting import ARTICLE, SCORE
from judgetrial.steps.runner import in_order, run_in_turn
from judgetrial.steps.step import Job
from judgetrial.study.load import load_study

# The parts of the article that need the extended study, a reply's text or the original's files.
NOT_COPIED = {"comparisons", "examples", "provenance"}


def run(arguments: Namespace) -> None:
    """Publish a study into a project, which is made if need be. Nothing that exists is overwritten."""
    target: Path = arguments.target
    with TemporaryDirectory() as scratch:
        layout = Layout(arguments.study, arguments.directory, Path(scratch, "results"))
        original = Build(layout, Options(mirror=arguments.mirror))
        builds = _with_policy_sources(original)
        folders = [Layout(build.layout.name, target).folder for build in builds]
        _refuse_to_overwrite([folders[0]] if folders[0].exists() else [])
        for build in builds:
            _check_publishable(build)
        _build([Job(ARTICLE, original), *(Job(SCORE, build) for build in builds)])
        drafts = [Layout(build.layout.name, Path(scratch, "draft")) for build in builds]
        notes = []
        for build, draft in zip(builds, drafts, strict=True):
            notes += _write_draft(build, draft, keep_names=arguments.keep_names)
        _check_same_numbers(original, Build(drafts[0], Options()))
        # An earlier period's copy may be there from the week before.
        lacking = {
            folder: draft for draft, folder in zip(drafts, folders, strict=True) if not _holds(folder, draft)
        }
        _refuse_to_overwrite([folder for folder in lacking if folder.exists()])
        start_project(target)
        for folder, draft in lacking.items():
            shutil.copytree(draft.folder, folder)
    why = "it is part of the series" if original.study.follows else "the policy comes from it"
    notes += [f"{build.layout.name} is published too: {why}." for build in builds[1:]]
    if original.extended:
        notes.append(f"The comparison with {original.extended.layout.name} is left out.")
    lines = [
        f"The copy is in {folders[0]}. It holds no case text, and gives the same numbers.",
        "Published: ids, labels, families, groups, parsed answers, usage, and the study file's own wording.",
        *notes,
        "Read it before you share it. To build its report:",
        f"  cd {shlex.quote(str(target))} && snakemake --cores 4",
    ]
    print("\n".join(lines))


def _with_policy_sources(original: Build) -> list[Build]:
    """A study, and those that it takes its policy from, on which its verdict or its alarm rests."""
    builds = [original]
    while (cascade := builds[-1].study.cascade) and (name := cascade.policy.reused_study):
        if not original.layout.of(name).lock.exists() or original.other(name) in builds:
            break
        builds.append(original.other(name))
    return builds


def _refuse_to_overwrite(folders: list[Path]) -> None:
    refuse(
        "these exist already, and nothing is overwritten:", list(map(str, folders)), "Choose another folder."
    )


def _holds(folder: Path, draft: Layout) -> bool:
    """Whether a folder has every file of a drafted copy, unchanged."""
    files = [str(path.relative_to(draft.folder)) for path in draft.folder.rglob("*") if path.is_file()]
    same, _, _ = filecmp.cmpfiles(draft.folder, folder, files, shallow=False)
    return same == files


def _check_publishable(build: Build) -> None:
    name = build.layout.name
    if build.layout.is_copy or build.study.restore:
        raise UserError(f"{name} holds results that are published already. Share its folder as it is.")
    if not build.has_answers:
        raise UserError(f"{name} has no answers to publish yet. Run: {build.layout.live_command}")


def _build(goals: list[Job]) -> None:
    """Run these jobs and all that they need."""
    run_in_turn(in_order(goals))


def _write_draft(build: Build, draft: Layout, *, keep_names: bool) -> list[str]:
    """Write the copy of a study that has been scored, and return what the user should know about it."""
    build.free_plan_if_large()
    # Read afresh, because scoring drops the recorded answers that the cascade did not call for.
    results = Build(build.layout, build.options).results
    names = Names(build.study, results.manifest, keep=keep_names)
    draft.copy.mkdir(parents=True)
    write_settings(draft, build.study)
    design = msgspec.to_builtins(load_study(draft).study.design())
    copier = Copier(results, build.policy, names)
    write_copy(draft, copier.copy(build.tables, design))
    notes = []
    if replaced := names.replaced():
        notes.append(
            f"{draft.name}: replaced by numbers, since they may be text, addresses or file names: "
            f"{', '.join(replaced)}. --keep-names publishes them as they are."
        )
    if copier.models:
        notes.append(f"{draft.name}: model names in replies that the study does not spell are numbered.")
    return notes


def _check_same_numbers(original: Build, copy: Build) -> None:
    """Build the copy, and refuse to publish it unless its article has the numbers of the original's."""
    _build([Job(ARTICLE, copy)])
    before, after = msgspec.to_builtins(original.article), msgspec.to_builtins(copy.article)
    differing = [
        part
        for part in sorted(before.keys() - NOT_COPIED)
        if list(_numbers(before[part])) != list(_numbers(after.get(part)))
    ]
    if [each.use for each in original.article.verdicts] != [each.use for each in copy.article.verdicts]:
        differing.append("the verdicts' advice")
    remedy = "Nothing was written. This is a fault in judgetrial: please report it."
    refuse("the copy would give other numbers in these parts of article.json:", differing, remedy)


def _numbers(value: object) -> Iterator[float]:
    """Every number and flag in some plain data, in order."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, int | float):
        yield value
