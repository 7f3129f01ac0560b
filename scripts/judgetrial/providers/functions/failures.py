"""Describing what a user's function raised, without the keys that its message may quote."""

import re
import traceback
from pathlib import Path

from judgetrial.providers.json_values import text
from judgetrial.providers.keys import hide, known_secrets

# Catches a key that is written in the function's own code.
KEY_LIKE = re.compile(r"\b(?:sk-|hf_|gsk_|xai-|AIza|Bearer )[\w.-]{12,}")


class Redactor:
    """Takes the keys of one project, and whatever looks like a key, out of text."""

    def __init__(self, root: Path) -> None:
        self.secrets = known_secrets(root)

    def __call__(self, message: str) -> str:
        """Return the message with `[key]` in place of each key."""
        data = (text(message) or "").encode()
        for secret in self.secrets:
            data = hide(secret, data)
        return KEY_LIKE.sub("[key]", data.decode())

    def summary(self, error: BaseException) -> str:
        """An exception's type and message."""
        return self("".join(traceback.format_exception_only(error))).strip()

    def traceback(self, error: BaseException) -> str:
        """An exception's traceback, without the frame that caught it."""
        frames = error.__traceback__ and error.__traceback__.tb_next
        return self("".join(traceback.format_exception(type(error), error, frames))).strip()
