"""What OpenAI's three interfaces share: the address, and the meaning of errors."""

from typing import Any

from judgetrial.common.answers import REJECTED, ParsedReply
from judgetrial.providers.base import Endpoint, by_status, dig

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


def endpoint(path: str) -> Endpoint:
    return Endpoint("https://api.openai.com/v1", path, "OPENAI_BASE_URL", ("OPENAI_API_KEY",))


def classify(status: int, reply: Any) -> ParsedReply:
    error = dig(reply, "error") or reply
    message = error if isinstance(error, str) else dig(error, "message")
    codes = {str(dig(error, "code")), str(dig(error, "type"))}
    reading = by_status(status, message)
    if codes & NO_CREDIT:
        reading.status = REJECTED
    elif codes & TOO_LONG or (status == 400 and "maximum context length" in str(message)):
        reading.status = "too_long"
    elif codes & REFUSED:
        reading.status = "refused"
    return reading
