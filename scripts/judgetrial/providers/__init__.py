"""Each provider's request, reply and failures."""

from typing import Any

from judgetrial.providers.base import Provider
from judgetrial.providers.chat import Chat
from judgetrial.providers.codex import Codex
from judgetrial.providers.decisions import Decisions
from judgetrial.providers.local import Local
from judgetrial.providers.responses import Responses
from judgetrial.providers.typesafe import Typesafe

PROVIDERS: dict[str, type[Provider[Any]]] = {
    "typesafe": Typesafe,
    "openai": Responses,
    "openai-decisions": Decisions,
    "chat": Chat,
    "codex": Codex,
    "local": Local,
}
