"""Can a cheap decision model do a judge's job, alone or in front of an expensive one?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from judgetrial.api.result import Result
    from judgetrial.api.running import run
    from judgetrial.common.errors import UserError

__version__ = "0.1.0"
__all__ = ["Result", "UserError", "__version__", "run"]

_MODULES = {"Result": "api.result", "UserError": "common.errors", "run": "api.running"}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that a service which needs only `judgetrial.policy` starts quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    """List the public names too, for completion in a notebook."""
    return sorted({*globals(), *__all__})
