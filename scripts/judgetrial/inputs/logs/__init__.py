"""The logs of evaluation tools, read as tables of cases and past verdicts."""
