"""Token counts as a reply states them, made safe to price."""

from typing import Any

from judgetrial.common.answers import Usage
from judgetrial.providers.json_values import is_number


def _count(value: Any) -> int | None:
    return int(value) if is_number(value, 1e12) else None


def checked_usage(*, input: Any, output: Any, cached: Any, cache_write: Any, reasoning: Any) -> Usage | None:
    """Build a `Usage` from values in a reply, which may be missing or nonsense. None if `input` is.

    `input` includes the cached and cache-write tokens, and `output` the reasoning tokens.
    """
    input_tokens = _count(input)
    if input_tokens is None:
        return None
    cached_tokens = min(_count(cached) or 0, input_tokens)
    return Usage(
        input=input_tokens,
        output=_count(output),
        cached=cached_tokens,
        cache_write=min(_count(cache_write) or 0, input_tokens - cached_tokens),
        reasoning=_count(reasoning) or 0,
    )
