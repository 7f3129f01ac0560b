"""SHA-256 over bytes, files and JSON values."""

import hashlib
from pathlib import Path

import msgspec

# Compact UTF-8 JSON with keys in insertion order, so that a hash covers the order of options.
encode = msgspec.json.Encoder().encode


def sha256(data: bytes) -> str:
    """Hash bytes, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    """Hash a value as compact JSON, with its keys in their own order."""
    return sha256(encode(value))


def file_sha256(path: Path) -> str:
    """Hash a file without holding it in memory."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
