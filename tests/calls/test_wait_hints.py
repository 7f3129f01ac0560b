"""Retry-After as a date, however it is written."""

import time

import pytest

from judgetrial.calls.wait_hints import retry_after
from judgetrial.evidence.entries import Outcome, stamp


@pytest.mark.parametrize(
    ("date", "seconds"),
    [
        ("Thu, 01 Jan 1970 00:01:00 GMT", 60),
        ("Thu Jan  1 00:01:00 1970", 60),
        (f"1 Jan {'9' * 30} 00:00 GMT", None),
        ("soon", None),
    ],
)
def test_a_date_is_gmt_and_nonsense_is_no_hint(monkeypatch, date, seconds):
    outcome = Outcome(*stamp(), "id", 1, headers={"retry-after": date})
    monkeypatch.setattr(time, "time", lambda: 0)
    assert retry_after(outcome) == seconds
