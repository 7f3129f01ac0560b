"""Where each judge's calls would go, and with which key. Nothing is sent to find out."""

from collections.abc import Iterable

from judgetrial.common.errors import UserError, refuse
from judgetrial.providers import provider_of
from judgetrial.study.load import LoadedStudy


def check_destinations(loaded: LoadedStudy, judges: Iterable[str]) -> dict[str, str]:
    """Describe these judges' hosts and key variables by judge, and refuse any that the key rule forbids."""
    layout, destinations, problems = loaded.layout, {}, []
    for name in judges:
        try:
            destinations[name] = provider_of(loaded.study.judges[name]).destination(layout.root, name)
        except UserError as error:
            problems.append(str(error))
    refuse(f"{layout.shown(layout.study_file)} cannot be run as it is:", problems)
    return destinations
