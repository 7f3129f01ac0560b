"""What runs inside the process of each Snakemake job."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from judgetrial.common.errors import UserError, say
from judgetrial.common.layout import Layout
from judgetrial.common.memory import prefer_system_allocator
from judgetrial.steps.build import Build, Options
from judgetrial.steps.enforcing import AlarmError
from judgetrial.steps.goals import STEPS
from judgetrial.steps.step import Job, Shard

# Beside the log of a job that failed, a file with this suffix holds the reason alone.
ERROR_SUFFIX = ".error"


def shard_of(wildcards: Any) -> Shard:
    """Return the shard that the wildcards of a `respond` job name."""
    return Shard(wildcards.judge, wildcards.stage, int(wildcards.shard))


def run_step(params: Mapping[str, Any], study: str, shard: Shard | None = None) -> None:
    """Run one step for one study. `params` is what `Project.job_params` gave the rule."""
    prefer_system_allocator()
    options = dict(params["options"])
    if options.get("mirror"):
        options["mirror"] = Path(options["mirror"])
    # Snakemake starts every job in the project's folder.
    Job(STEPS[params["step"]], Build(Layout(study), Options(**options)), shard).run()


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Send a job's messages to the terminal and its log. Only a fault of the program has a traceback."""
    logger = logging.getLogger("judgetrial")
    logger.addHandler(logging.StreamHandler())
    logger.addHandler(logging.FileHandler(log, "w", "utf-8"))
    logger.propagate = False
    try:
        yield
    except AlarmError as alarm:
        _fail(log, str(alarm), closing_words=alarm.verdict)
    except (UserError, OSError) as error:
        _fail(log, str(error))
    except MemoryError:
        _fail(log, "out of memory. Give the job more, or take a `sample` of a smaller file.")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        logger.exception("The job met an unexpected error.")
        _fail(
            log, f"{type(error).__name__}: {error}\nThis is a fault of judgetrial. The details are in {log}."
        )


def _fail(log: str, reason: str, closing_words: str = "") -> NoReturn:
    """End the job with an error. The reason is empty where another job of the run has stated it.

    The run ends by printing `closing_words`, or else the reason again.
    """
    if reason:
        say(f"\nError: {reason}\n")
        Path(log).with_suffix(ERROR_SUFFIX).write_text(closing_words or reason, encoding="utf-8")
    sys.exit(1)
