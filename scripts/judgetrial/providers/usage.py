"""Token counts as a reply states them, made safe to price."""

from typing import Any

from judgetrial.common.answers import Usage
from judgetrial.providers.json_values import dig, is_number


def _count(value: Any) -> int | None:
    return int(value) if is_number(value, 1e12) else None


def summed(count: Any, *further: Any) -> int | None:
    """Add to a count in a reply those further ones that it has. None if `count` is missing or nonsense."""
    first = _count(count)
    return None if first is None else first + sum(_count(value) or 0 for value in further)


def checked_usage(
    *, input: Any, output: Any, cached: Any, cache_write: Any, reasoning: Any, total: Any = None
) -> Usage | None:
    """Build a `Usage` from values in a reply, which may be missing or nonsense. None if `input` is.

    Most services count cached tokens within `input`, and reasoning within `output`. Where the numbers show
    that one counts them apart, they are added. Whatever else `total` holds is hidden thinking.
    """
    input_tokens, output_tokens, total_tokens = _count(input), _count(output), _count(total)
    if input_tokens is None:
        return None
    usage = Usage(
        input_tokens, output_tokens, _count(cached) or 0, _count(cache_write) or 0, _count(reasoning) or 0
    )
    in_cache = usage.cached + usage.cache_write
    unexplained = (total_tokens or 0) - input_tokens - (output_tokens or 0)
    if in_cache > input_tokens or in_cache == unexplained != usage.reasoning:
        usage.input += in_cache
        unexplained -= in_cache
    if unexplained > 0:
        usage.output = (output_tokens or 0) + unexplained
        if output_tokens is not None:
            usage.reasoning = max(usage.reasoning, unexplained)
    if usage.output is not None and usage.reasoning > usage.output:
        usage.output += usage.reasoning
    return usage


def stated_cost(reply: dict[str, Any]) -> float | None:
    """The cost in USD that a reply states, or None if it does not state the whole of it."""
    parts = [dig(reply, "usage", "cost")]
    if dig(reply, "usage", "is_byok"):
        # With the user's own key, OpenRouter's cost is only its fee, and the model's maker bills the rest.
        parts.append(dig(reply, "usage", "cost_details", "upstream_inference_cost") or None)
    return float(sum(parts)) if all(is_number(part, 1e6) for part in parts) else None
