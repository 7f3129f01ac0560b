"""Addresses and keys, read inside the job that calls. No message ever quotes a key."""

import html
import io
import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.files import read_text
from judgetrial.providers import PROVIDERS
from judgetrial.settings.judges import Judge

ENV_FILES = (".env", "typesafe.env")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Access:
    url: str
    key: str | None = field(repr=False)


def _places(root: Path) -> list[dict[str, str | None]]:
    places: list[dict[str, str | None]] = [dict(os.environ)]
    for name in ENV_FILES:
        if (root / name).is_file():
            text = read_text(root / name, name, limit=limits.SETTINGS_BYTES)
            values = dotenv_values(stream=io.StringIO(text), interpolate=False)
            places.append({variable.upper(): value for variable, value in values.items()})
    return places


def setting(root: Path, *variables: str) -> str | None:
    """The environment wins over `.env`, and that over `typesafe.env`."""
    values = (place.get(variable) or "" for place in _places(root) for variable in variables)
    return next(filter(None, (value.strip().strip("\"'“”‘’").strip() for value in values)), None)


def _host(url: str) -> str | None:
    """None for anything but an HTTP address."""
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        return None
    return parts.hostname if whole else None


def access(root: Path, name: str, judge: Judge) -> Access | None:
    """None for a provider that is not reached over HTTP."""
    endpoint = PROVIDERS[judge.provider].endpoint
    if endpoint is None:
        return None
    usual = setting(root, endpoint.url_variable) or endpoint.default_url
    base = (judge.base_url or usual).rstrip("/")
    host = _host(base)
    if not host or "@" in base or "?" in base:
        place = f"judges.{name}.base_url" if judge.base_url else endpoint.url_variable
        raise UserError(f"{place} must be an http:// or https:// address with no key in it.")
    variables = (judge.key_env,) if judge.key_env else endpoint.key_variables
    # `chat` may point anywhere, and OpenAI's key is not for anyone else's server.
    elsewhere = judge.provider == "chat" and not judge.key_env and host != _host(usual)
    key = None if elsewhere and host not in LOOPBACK else setting(root, *variables)
    if key is None and not (elsewhere or (judge.provider == "chat" and host in LOOPBACK)):
        raise UserError(
            f"The judge {name} needs a key. Set {variables[0]} in the environment, or put "
            f"{variables[0]}=... in the file .env in the project's folder."
        )
    key = key and key.removeprefix("Bearer ")
    if key and not all("!" <= character <= "~" for character in key):
        raise UserError(
            f"{variables[0]} holds a space, a line break or a character outside ASCII. Copy it again."
        )
    # TypeSafe's base has no /v1 and OpenAI's has; people write it either way.
    base = base.removesuffix(endpoint.path)
    return Access(
        (base.removesuffix("/v1") if endpoint.path.startswith("/v1") else base) + endpoint.path, key
    )


def hide(key: str | None, data: bytes) -> bytes:
    """Servers echo keys in their errors, escaped as JSON, a URL or HTML would have it."""
    if not key or len(key) < SHORTEST_SECRET:
        return data
    return _spellings(key).sub(b"[key]", data)


@cache
def _spellings(key: str) -> re.Pattern[bytes]:
    def spelt(character: str) -> str:
        code = ord(character)
        escaped = (
            rf"(?i:\\+u{code:04x}|%{code:02x}|&#x0*{code:x};|&#0*{code};|{re.escape(html.escape(character))})"
        )
        return character if character.isalnum() else rf"(?:{escaped}|\\*{re.escape(character)})"

    return re.compile("".join(map(spelt, key)).encode())
