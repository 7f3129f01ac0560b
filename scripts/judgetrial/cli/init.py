"""`judgetrial init`: a project that uses the installed workflow."""

import re
import shlex
import unicodedata
from argparse import Namespace
from pathlib import Path

from pydantic import ValidationError

from judgetrial.api.project import copy_bundled, start_project
from judgetrial.cli.case_files import check_cases, copy_cases
from judgetrial.cli.drafting.choice import choose_draft
from judgetrial.cli.drafting.draft import draft_runs, draft_table
from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout
from judgetrial.inputs.sources import READER_SETTINGS
from judgetrial.settings.cases import Source

EXAMPLE = "mmlu"


def run(arguments: Namespace) -> None:
    """Make a project, or add a drafted study to one. Nothing that exists is overwritten."""
    root: Path = arguments.directory
    layout = _add_study(root, arguments) if arguments.cases else None
    start_project(root)
    if not layout:
        copy_bundled(STUDIES / EXAMPLE, root)
    lines = [f"The project is in {root}. Next:", f"  cd {shlex.quote(str(root))}"]
    if layout:
        lines += [
            f"  edit {layout.shown(layout.study_file)}, at least the lines marked CONFIRM",
            "  snakemake plan    # calls and cost; sends nothing",
            f"  {layout.live_command}    # with the keys that the study file names set, or in .env",
        ]
    else:
        lines.append("  snakemake --cores 4    # builds the example offline; then open results/index.html")
    print("\n".join(lines))


def _add_study(root: Path, arguments: Namespace) -> Layout:
    """Draft a study from the user's cases, and copy them into its folder."""
    cases: Path = arguments.cases
    stem = unicodedata.normalize("NFC", arguments.name or cases.resolve().stem)
    layout = Layout(re.sub(r"\W+", "-", stem).strip("-")[:64] or "study", root)
    if layout.study_file.exists():
        raise UserError(f"{layout.study_file} exists already. Choose another study name with --name.")
    check_cases(cases, layout)
    settings = {key: value for key in sorted(READER_SETTINGS) if (value := getattr(arguments, key))}
    try:
        source = Source.model_validate({"file": cases.resolve().name, **settings})
    except ValidationError as error:
        problems = (f"--{str(each['loc'][0]).replace('_', '-')}: {each['msg']}" for each in error.errors())
        raise UserError("; ".join(problems)) from None
    try:
        choice = choose_draft(cases, source)
        draft = draft_runs(cases, source) if choice.are_runs else draft_table(cases, source)
    except UserError as error:
        raise UserError(
            f"{error}\nIf that takes a setting, give it to `init` as an option: --encoding cp949, --sheet NAME."
        ) from None
    copy_cases(cases, layout)
    for name, text in draft.files.items():
        if not (layout.folder / name).exists():
            (layout.folder / name).write_text(text, encoding="utf-8", newline="\n")
    layout.study_file.write_text(draft.study, encoding="utf-8", newline="\n")
    if choice.other_way:
        print(f"The study is drafted. {choice.other_way}")
    return layout
