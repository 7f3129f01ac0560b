"""SHA-256 over bytes, files and JSON values."""

import hashlib
from pathlib import Path

import msgspec

# Compact UTF-8 JSON with keys in insertion order, so that a hash covers the order of options.
encode = msgspec.json.Encoder().encode


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    return sha256(encode(value))


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
