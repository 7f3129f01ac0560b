"""What OpenAI's interfaces share: the address, the layout of usage and the meaning of errors."""

from typing import Any

from judgetrial.common.answers import RATE_LIMITED, REJECTED, ParsedReply, Usage
from judgetrial.providers.base import Endpoint, by_status
from judgetrial.providers.json_values import dig
from judgetrial.providers.usage import checked_usage

# These come as 429 too, but waiting does not help.
NO_CREDIT = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
}
TOO_LONG = {"context_length_exceeded", "string_above_max_length", "exceed_context_size_error"}
REFUSED = {"invalid_prompt", "bio_policy", "cyber_policy", "content_filter", "content_policy_violation"}
DEARER_TIERS = ("priority", "fast", "ultrafast")


def endpoint(path: str) -> Endpoint:
    """The endpoint at this path of OpenAI's API."""
    return Endpoint("https://api.openai.com/v1", path, "OPENAI_BASE_URL", ("OPENAI_API_KEY",))


def read_usage(
    reply: dict[str, Any], input_key: str = "input_tokens", output_key: str = "output_tokens"
) -> Usage | None:
    """Read token counts that are laid out as OpenAI's are."""
    counts = reply.get("usage")
    inputs = dig(counts, f"{input_key}_details")
    usage = checked_usage(
        input=dig(counts, input_key),
        output=dig(counts, output_key),
        # The other names are DeepSeek's, and Anthropic's behind a gateway.
        cached=dig(inputs, "cached_tokens")
        or dig(counts, "prompt_cache_hit_tokens")
        or dig(counts, "cache_read_input_tokens"),
        cache_write=dig(inputs, "cache_write_tokens") or dig(counts, "cache_creation_input_tokens"),
        reasoning=dig(counts, f"{output_key}_details", "reasoning_tokens") or dig(counts, "reasoning_tokens"),
        total=dig(counts, "total_tokens"),
    )
    if usage and reply.get("service_tier") in DEARER_TIERS:
        usage.tier = reply["service_tier"]
    return usage


def classify(status: int, reply: Any) -> ParsedReply:
    """Classify a failure by OpenAI's error code, or else by its HTTP status."""
    # Gemini wraps its error in a list.
    error = dig(reply, "error") or dig(reply, 0, "error") or reply
    message = error if isinstance(error, str) else dig(error, "message")
    codes = {str(dig(error, "code")), str(dig(error, "type"))}
    parsed = by_gateway_reason(by_status(status, message), status, error)
    if codes & NO_CREDIT:
        parsed.status = REJECTED
    elif codes & TOO_LONG or (status == 400 and "maximum context length" in str(message)):
        parsed.status = "too_long"
    elif codes & REFUSED:
        parsed.status = "refused"
    return parsed


def by_gateway_reason(parsed: ParsedReply, status: int, error: Any) -> ParsedReply:
    """Correct a failure for the two errors of OpenRouter that do not mean what their HTTP status says."""
    if status == 402 and "in_flight" in str(error).lower().replace("-", "_"):
        # The credit is only held by other calls, and returns when they end.
        parsed.status = RATE_LIMITED
    elif status == 403 and (dig(error, "metadata", "reasons") or dig(error, "metadata", "flagged_input")):
        parsed.status = "refused"
    return parsed
