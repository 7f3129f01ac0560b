"""Ctrl-C and its relatives, turned into a request to stop sending."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def stop_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` on Ctrl-C, SIGTERM or a closed terminal, so that the calls in flight can finish.

    Only the main thread can handle signals. A job in another thread is stopped with `RunLocks.interrupt`.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    signals = [getattr(signal, name) for name in names if hasattr(signal, name)]
    # Under nohup the user has asked for the run to outlive its terminal.
    signals = [s for s in signals if s.name != "SIGHUP" or signal.getsignal(s) != signal.SIG_IGN]
    previous = {number: signal.signal(number, lambda *_: stop()) for number in signals}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
