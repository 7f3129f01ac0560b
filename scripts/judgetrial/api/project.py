"""The files that make a folder a project in which `snakemake` works."""

import shutil
from pathlib import Path

from judgetrial.common.files import write_whole
from judgetrial.common.layout import STUDIES, WORKFLOW_ROOT

TEMPLATES = Path(__file__).with_name("templates")
# Stored without their dots, so that they do not act on this package.
STARTERS = {
    "Snakefile": "project.smk",
    "config.yaml": "config.yaml",
    ".gitattributes": "gitattributes",
}


def start_project(root: Path) -> None:
    """Give a folder a Snakefile, profiles and schemas. Nothing is overwritten, but .gitignore may gain lines."""
    for name, template in STARTERS.items():
        copy_if_absent(TEMPLATES / template, root / name)
    _keep_text_out_of_git(root)
    copy_bundled(Path("profiles"), root)
    copy_bundled(Path("schemas"), root)


def _keep_text_out_of_git(root: Path) -> None:
    """Make git ignore cases, results and keys. It is done once, so that the user's later edits stand."""
    for_studies, for_project = root / STUDIES / ".gitignore", root / ".gitignore"
    if for_studies.exists():
        return
    present = for_project.read_bytes() if for_project.exists() else b""
    wanted = (TEMPLATES / "gitignore").read_bytes().splitlines()
    if lacking := [line for line in wanted if line not in present.splitlines()]:
        # Before the user's own lines, which therefore win.
        write_whole(for_project, b"\n".join([*lacking, present]))
    copy_if_absent(TEMPLATES / "studies-gitignore", for_studies)


def copy_bundled(folder: Path, root: Path) -> None:
    """Copy one of the folders that come with the workflow into a project, keeping the files that it has."""
    for path in sorted((WORKFLOW_ROOT / folder).rglob("*")):
        if path.is_file():
            copy_if_absent(path, root / path.relative_to(WORKFLOW_ROOT))


def copy_if_absent(source: Path, target: Path) -> None:
    """Copy a file, unless the target exists."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
