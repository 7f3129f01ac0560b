"""`judgetrial init`: a project that uses the installed workflow."""

import re
import shlex
import shutil
import unicodedata
from argparse import Namespace
from pathlib import Path

from pydantic import ValidationError

from judgetrial.cli.draft import draft_runs, draft_table
from judgetrial.common.errors import UserError
from judgetrial.common.layout import STUDIES, Layout
from judgetrial.inputs.sources import READER_SETTINGS
from judgetrial.settings.cases import Source
from judgetrial.workflow import ROOT

EXAMPLE = "korean-figures"
TEMPLATES = Path(__file__).with_name("templates")
# Stored without their dots, so that they do not act on this package.
STARTERS = {
    "Snakefile": "project.smk",
    "config.yaml": "config.yaml",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
}


def run(given: Namespace) -> None:
    """Nothing that exists is overwritten, so this also adds a study to a project."""
    root: Path = given.directory
    layout = _add_study(root, given) if given.cases else None
    for name, template in STARTERS.items():
        _copy(TEMPLATES / template, root / name)
    for folder in [Path("profiles"), Path("schemas"), *([] if layout else [STUDIES / EXAMPLE])]:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.is_file():
                _copy(path, root / path.relative_to(ROOT))
    lines = [f"The project is in {root}. Next:", f"  cd {shlex.quote(str(root))}"]
    if layout:
        lines += [
            f"  edit {layout.shown(layout.study_file)}, at least the lines marked CONFIRM",
            "  snakemake plan    # calls and cost; sends nothing",
            f"  {layout.live_command}    # with TYPESAFE_API_KEY and OPENAI_API_KEY set, or in .env",
        ]
    else:
        lines.append("  snakemake --cores 4    # builds the example offline; then open results/index.html")
    print("\n".join(lines))


def _copy(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _add_study(root: Path, given: Namespace) -> Layout:
    cases: Path = given.cases
    stem = unicodedata.normalize("NFC", given.name or cases.resolve().stem)
    layout = Layout(re.sub(r"\W+", "-", stem).strip("-")[:64] or "study", root)
    if layout.study_file.exists():
        raise UserError(f"{layout.study_file} exists already. Choose another study name with --name.")
    settings = {key: value for key in sorted(READER_SETTINGS) if (value := getattr(given, key))}
    try:
        source = Source.model_validate({"file": cases.resolve().name, **settings})
    except ValidationError as error:
        raise UserError("; ".join(f"--{e['loc'][0]}: {e['msg']}" for e in error.errors())) from None
    try:
        text = (
            draft_runs(cases, source)
            if cases.is_dir() or source.format == "runs"
            else draft_table(cases, source)
        )
    except UserError as error:
        raise UserError(
            f"{error}\nTo `init`, give such a setting as an option: --encoding cp949, --sheet NAME."
        ) from None
    target = layout.folder / cases.resolve().name
    if cases.is_dir() and not target.exists():
        shutil.copytree(cases, target, ignore=lambda _, names: [n for n in names if n.startswith(".")])
    _copy(cases, target)
    layout.study_file.write_text(text, encoding="utf-8", newline="\n")
    return layout
