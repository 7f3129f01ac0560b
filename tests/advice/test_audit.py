"""The quick version of benchmarks/advice.py, which docs/advice-audit.md describes."""

import subprocess
import sys
from pathlib import Path

import pytest

AUDIT = Path(__file__).parents[2] / "benchmarks" / "advice.py"


@pytest.mark.slow
def test_the_advice_is_safe_and_useful_in_worlds_whose_truth_is_known():
    options = ["--runs", "0.1", "--arrays", "0.2"]
    run = subprocess.run([sys.executable, AUDIT, *options], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "good judge" in run.stdout
