"""Hugging Face models on this machine. Their requests and replies are in TypeSafe's format."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.providers.base import Shapes, State, WordedQuestion
from judgetrial.providers.hf.class_map import option_by_class, text_fields
from judgetrial.providers.transports import Transport
from judgetrial.providers.typesafe import TypesafeFormat
from judgetrial.settings.judges import Judge, Price


class LocalJudge(Judge):
    """A Hugging Face model that runs on this machine."""

    runs_on_this_machine = True
    provider: Literal["local"]
    revision: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")] | None = None
    """The model's commit on the Hugging Face Hub. Default: the current one, which is then pinned."""
    kind: Literal["seq2seq", "causal", "nli", "classifier"] | None = None
    dtype: Literal["float32", "bfloat16"] | None = None
    """Default: float32. bfloat16 is often several times faster, but lets a probability move with its batch."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 32
    """Requests in one batch."""
    price: Price | None = Price.model_construct(input=0)
    labels: dict[str, str] | dict[str, dict[str, str]] = {}
    """For a classifier, the label that each of its classes stands for. With several questions, a map for each."""
    text: str | None = None
    """The state field that a classifier reads. Default: the only one."""
    text_pair: str | None = None
    """The second field, for a classifier of pairs."""

    @model_validator(mode="after")
    def _whole_classifier(self) -> Self:
        if self.labels and self.kind not in (None, "classifier"):
            raise ValueError(f"`labels` is for a classifier. Remove it, or `kind: {self.kind}`.")
        if (self.kind == "classifier" or self.text) and not self.labels:
            raise ValueError("a classifier needs `labels`, such as {POSITIVE: yes, NEGATIVE: no}.")
        if self.text_pair and self.text in (None, self.text_pair):
            raise ValueError("`text_pair` needs another field as `text`.")
        return self

    def labels_for(self, question: str) -> dict[str, str]:
        """A classifier's map from its classes to one question's labels. Empty if it has none."""
        given: Any = self.labels.get(question, {}) if self.questions_mapped else self.labels
        return dict(given)

    @property
    def questions_mapped(self) -> list[str]:
        """The questions that have a map of their own in `labels`."""
        return [name for name, value in self.labels.items() if isinstance(value, dict)]

    def questions_named(self) -> dict[str, Collection[str]]:
        """The questions that `labels` names, besides those of the settings that all judges have."""
        return super().questions_named() | {"labels": self.questions_mapped}

    def locate(self, layout: Layout, name: str) -> None:
        """Pin the model, if the study file gives no revision."""
        if self.revision is None:
            from judgetrial.providers.hf.revisions import pinned_revision

            self.revision = pinned_revision(layout, name, self.model)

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
        judge = self.judge
        if not judge.labels:
            return {**judge.frozen(), **super().request(state, questions)}
        if len(questions) > 1 and not judge.questions_mapped:
            raise UserError(
                f"The classifier {judge.model} would give every question the same answer. Put each map in its "
                f"`labels` under a question's name: {', '.join(questions)}."
            )
        request = super().request(text_fields(judge.model, state, judge.text, judge.text_pair), questions)
        for name, asked in questions.items():
            request["questions"][name]["classes"] = option_by_class(
                judge.model, name, asked, judge.labels_for(name)
            )
        return {**judge.frozen(), **request}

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

        if self.judge.labels or not forces_thinking(self.judge.model, str(self.judge.revision)):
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
        assert judge.revision
        model = LocalModel(
            judge.model, judge.revision, "classifier" if judge.labels else judge.kind, judge.dtype
        )
        if judge.labels:
            for question in judge.questions_mapped or [""]:
                model.check_labels(f"judges.{name}.labels.{question}".rstrip("."), judge.labels_for(question))
        return InProcess(model)
