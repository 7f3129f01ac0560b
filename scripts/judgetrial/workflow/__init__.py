"""What the Snakemake rules need to know and to call."""

from judgetrial.common.layout import WORKFLOW_ROOT

# For `include:` and `module` in another Snakefile.
SNAKEFILE = str(WORKFLOW_ROOT / "Snakefile")
