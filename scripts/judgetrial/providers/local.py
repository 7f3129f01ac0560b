"""Hugging Face models on this machine. Their requests and replies are in TypeSafe's format."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from judgetrial.providers.base import Shapes, State, WordedQuestion
from judgetrial.providers.transports import Transport
from judgetrial.providers.typesafe import TypesafeFormat
from judgetrial.settings.judges import Judge, Price


class LocalJudge(Judge):
    """A Hugging Face model that runs on this machine."""

    runs_on_this_machine = True
    provider: Literal["local"]
    revision: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
    """The model's commit on the Hugging Face Hub."""
    kind: Literal["seq2seq", "causal", "nli"] | None = None
    dtype: Literal["float32", "bfloat16"] | None = None
    """Default: float32 on a CPU. On recent CPUs bfloat16 is several times faster, with coarser probabilities."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 32
    """Requests in one batch."""
    price: Price | None = Price.model_construct(input=0)

    @property
    def paid(self) -> bool:
        """No: it runs on this machine."""
        return False


class Local(TypesafeFormat[LocalJudge]):
    """Scores the options with a model that is loaded in this process."""

    settings = LocalJudge
    overhead = 0

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build TypeSafe's request plus the model's revision and settings, so that its hash covers them."""
        return {**self.judge.frozen(), **super().request(state, questions)}

    def question(self, asked: WordedQuestion) -> dict[str, Any]:
        """One question in TypeSafe's format, with the hypothesis that an NLI model needs."""
        question = super().question(asked)
        if asked.hypothesis:
            question["hypothesis"] = asked.hypothesis
        return question

    def destination(self, root: Path, name: str) -> str:
        """Say that the model runs here."""
        return "this machine, with no key"

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """A note if the model is downloaded, and its chat template makes it think."""
        from judgetrial.providers.hf.templates import forces_thinking

        if not forces_thinking(self.judge.model, self.judge.revision):
            return []
        return [
            "its chat template forces thinking, which `local` cannot do, so it answers after an empty think "
            "block. To let it think, serve it and use `provider: chat`."
        ]

    def check_access(self, root: Path, name: str) -> None:
        """Check nothing: a local model needs no key, and is too slow to load twice."""

    def open_transport(self, root: Path, name: str) -> Transport:
        """Load the model."""
        from judgetrial.providers.hf.model import LocalModel
        from judgetrial.providers.transports.in_process import InProcess

        judge = self.judge
        return InProcess(LocalModel(judge.model, judge.revision, judge.kind, judge.dtype))
