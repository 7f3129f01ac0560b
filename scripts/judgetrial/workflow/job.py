"""The frame around every job's script."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from judgetrial.common.errors import UserError, say
from judgetrial.common.layout import Layout
from judgetrial.study.load import LoadedStudy, load_study


def study(name: str) -> LoadedStudy:
    return load_study(Layout(name))


@contextmanager
def job(log: str) -> Iterator[None]:
    """Messages go to the terminal and the log, and a user's mistake has no traceback. The process ends with it."""
    # Jobs build large tables that hold no cycles, which the collector would scan again and again.
    gc.set_threshold(200_000, 50, 100)
    logger = logging.getLogger("judgetrial")
    logger.handlers, logger.propagate = (
        [logging.StreamHandler(), logging.FileHandler(log, "w", "utf-8")],
        False,
    )
    try:
        yield
    except (UserError, OSError) as error:
        if str(error):
            say(f"\nError: {error}\n")
        sys.exit(1)
    except MemoryError:
        say("\nError: out of memory. Give the job more, or take a `sample` of a smaller file.\n")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    # Every file is closed by now. Freeing a large study's objects one by one would take seconds.
    logging.shutdown()
    os._exit(0)
