# The rules come from the installed judgetrial. Your own can go below.
from judgetrial.workflow import SNAKEFILE


include: SNAKEFILE


# An included file cannot set this itself.
workflow.default_target = "all"
