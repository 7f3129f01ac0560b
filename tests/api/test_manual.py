"""The example in docs/python.md runs as written."""

import pytest

from support import CHECKOUT


@pytest.mark.slow
def test_the_example_prints_a_verdict_and_writes_a_report(tmp_path, monkeypatch, capsys):
    page = (CHECKOUT / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python\n")[1].split("```")[0], {})
    *verdict, report = capsys.readouterr().out.splitlines()
    assert verdict and report == str(tmp_path / "trial" / "results" / "tickets" / "report.html")
