"""Each Snakemake job is a new process, so it must not load a large library that it does not use."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("plan.manifest", {"pandas", "scipy", "matplotlib"}),
        ("scoring.score", {"scipy", "matplotlib"}),
        ("report.build", {"pandas", "scipy"}),
        ("report.index", {"pandas", "scipy", "matplotlib"}),
    ],
)
def test_a_step_loads_no_large_library_that_it_does_not_use(module, unused):
    program = f"import sys, judgetrial.workflow.job, judgetrial.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert unused & set(loaded.stdout.split()) == set()
