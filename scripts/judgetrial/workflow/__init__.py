"""What the Snakemake rules need to know and to call."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
# For `include:` and `module` in another Snakefile.
SNAKEFILE = str(ROOT / "Snakefile")
