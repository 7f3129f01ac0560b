"""A download outlasts a passing fault, and gives up on a lasting one."""

import httpx
import pytest

from judgetrial.common.errors import UserError
from judgetrial.inputs import pins


def failing_at_first(monkeypatch, failures):
    """Make so many connections time out. Returns the list of the times that each try allowed to connect."""
    stream, allowed = httpx.stream, []

    def flaky(*arguments, **settings):
        allowed.append(settings["timeout"].connect)
        if len(allowed) <= failures:
            raise httpx.ConnectTimeout("timed out")
        return stream(*arguments, **settings)

    monkeypatch.setattr(httpx, "stream", flaky)
    return allowed


def test_a_download_is_tried_again(server, monkeypatch):
    server.files["a.csv"] = b"whole"
    failing_at_first(monkeypatch, 1)
    assert pins.download(f"{server.url}/files/a.csv", "a.csv") == b"whole"


@pytest.mark.parametrize(("failures", "tries"), [(9, 3), (0, 1)], ids=["no network", "no such file"])
def test_a_lasting_fault_names_the_mirror(server, monkeypatch, failures, tries):
    allowed = failing_at_first(monkeypatch, failures)
    with pytest.raises(UserError, match="mirror=DIR"):
        pins.download(f"{server.url}/files/a.csv", "a.csv")
    assert len(allowed) == tries
    assert sum(allowed) <= 30
