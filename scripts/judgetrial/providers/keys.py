"""Reading keys from the environment, and keeping them out of what is stored. No message quotes a key."""

import html
import io
import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.files import read_text

ENV_FILES = (".env", "typesafe.env")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Access:
    """The address, key and headers with which one judge's calls are made."""

    url: str
    key: str | None = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The values of any further variables that the headers carry."""

    def hide(self, data: bytes) -> bytes:
        """Replace the key and the other secrets in a reply."""
        for secret in (self.key, *self.secrets):
            data = hide(secret, data)
        return data


def _places(root: Path) -> list[dict[str, str | None]]:
    """The variables of the environment and of each env file, in order of precedence."""
    from dotenv import dotenv_values

    places: list[dict[str, str | None]] = [dict(os.environ)]
    for name in ENV_FILES:
        if (root / name).is_file():
            text = read_text(root / name, name, limit=limits.SETTINGS_BYTES)
            values = dotenv_values(stream=io.StringIO(text), interpolate=False)
            places.append({variable.upper(): value for variable, value in values.items()})
    return places


def read_variable(root: Path, *variables: str) -> str | None:
    """The first value set for any of these variables, without spaces or quotes around it.

    The environment wins over the project's `.env`, and that over its `typesafe.env`.
    """
    for place in _places(root):
        for variable in variables:
            if value := (place.get(variable) or "").strip().strip("\"'“”‘’").strip():
                return value
    return None


def known_secrets(root: Path) -> list[str]:
    """The values of all variables that are named like a key or a password, the longest first."""
    named = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
    values = {
        value.strip()
        for place in _places(root)
        for name, value in place.items()
        if value and named.search(name)
    }
    return sorted(values, key=len, reverse=True)


def read_key(root: Path, variables: tuple[str, ...]) -> str | None:
    """The key in the first of these variables that is set. One that no header could carry is refused."""
    key = read_variable(root, *variables)
    if key is None:
        return None
    key = key.removeprefix("Bearer ")
    if not all("!" <= character <= "~" for character in key):
        raise UserError(
            f"{variables[0]} holds a space, a line break or a character outside ASCII. Copy it again."
        )
    return key


def host_of(url: str) -> str | None:
    """The host name in an HTTP address, or None if it is not a valid one."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        return None
    return parts.hostname if valid else None


def hide(key: str | None, data: bytes) -> bytes:
    """Replace the key by `[key]` in a reply. Servers echo keys in errors, escaped as JSON, a URL or HTML."""
    if not key or len(key) < SHORTEST_SECRET:
        return data
    return _spellings(key).sub(b"[key]", data)


@cache
def _spellings(key: str) -> re.Pattern[bytes]:
    """A pattern that matches the key, however its punctuation is escaped."""

    def spelt(character: str) -> str:
        code = ord(character)
        escaped = (
            rf"(?i:\\+u{code:04x}|%{code:02x}|&#x0*{code:x};|&#0*{code};|{re.escape(html.escape(character))})"
        )
        return character if character.isalnum() else rf"(?:{escaped}|\\*{re.escape(character)})"

    return re.compile("".join(map(spelt, key)).encode())
