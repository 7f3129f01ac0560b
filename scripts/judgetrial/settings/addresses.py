"""What a provider's address may hold. Addresses are shown and stored, so a key may not be in one."""

import re

# The whole query of Azure's older addresses.
_API_VERSION = re.compile(r"api-version=(\d{4}-\d\d-\d\d(-preview)?|preview|latest|v1)")


def may_hold_key(url: str, *, takes_api_version: bool) -> bool:
    """Whether an address has a password or a query. With `takes_api_version`, Azure's version alone is let pass."""
    _, question_mark, query = url.partition("?")
    is_version = takes_api_version and _API_VERSION.fullmatch(query)
    return "@" in url or bool(question_mark and not is_version)
