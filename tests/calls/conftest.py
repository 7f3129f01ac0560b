import pytest

from support.calls import Clock, Socketless


@pytest.fixture
def clock(monkeypatch, server):
    """Runs the sender in simulated time, against a server that takes 0.2 s a call."""
    clock, server.latency = Clock(), 0.2
    monkeypatch.setattr("judgetrial.calls.sender.time", clock)
    monkeypatch.setattr("judgetrial.calls.wait_hints.time", clock)
    monkeypatch.setattr("asyncio.run", clock.run)
    monkeypatch.setattr(
        "judgetrial.providers.base.Provider.open_transport", lambda *_: Socketless(server, clock)
    )
    return clock
