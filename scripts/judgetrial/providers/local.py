"""Hugging Face models on this machine. They speak TypeSafe's format."""

from collections.abc import Mapping
from typing import Any

from judgetrial.providers.base import State, WordedQuestion
from judgetrial.providers.typesafe import Typesafe


class Local(Typesafe):
    endpoint = None
    overhead = 0

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        return {**self.judge.frozen(), **super().request(state, questions)}

    def question(self, asked: WordedQuestion) -> dict[str, Any]:
        return super().question(asked) | ({"hypothesis": asked.hypothesis} if asked.hypothesis else {})
