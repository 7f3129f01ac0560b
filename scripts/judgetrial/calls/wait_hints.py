"""How long a provider asks us to wait before the next call."""

import time
from contextlib import suppress
from typing import Any

from judgetrial.evidence.entries import Outcome
from judgetrial.providers.base import Provider


def asked_wait(outcome: Outcome, provider: Provider[Any]) -> float | None:
    """The seconds to wait that a reply asks for, in its headers or else in its body."""
    seconds = retry_after(outcome)
    return provider.wait_hint(outcome.content()) if seconds is None else seconds


def retry_after(outcome: Outcome) -> float | None:
    """The seconds to wait that a reply's Retry-After headers ask for, or None if they name none."""
    from email.utils import mktime_tz, parsedate_tz

    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(outcome.headers[name]) * scale) >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        # A date without a zone is read as GMT, as HTTP has it.
        if date := parsedate_tz(outcome.headers.get("retry-after", "")):
            return max(0.0, mktime_tz(date) - time.time())
    return None
