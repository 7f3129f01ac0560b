"""The files that make a folder a project in which `snakemake` works."""

import shutil
from pathlib import Path

from judgetrial.common.layout import WORKFLOW_ROOT

TEMPLATES = Path(__file__).with_name("templates")
# Stored without their dots, so that they do not act on this package.
STARTERS = {
    "Snakefile": "project.smk",
    "config.yaml": "config.yaml",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
}


def start_project(root: Path) -> None:
    """Give a folder a Snakefile, profiles and schemas. Nothing that exists is overwritten."""
    for name, template in STARTERS.items():
        copy_if_absent(TEMPLATES / template, root / name)
    copy_bundled(Path("profiles"), root)
    copy_bundled(Path("schemas"), root)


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
