"""Sequence classifiers such as a sentiment or toxicity model: their classes are mapped to a question's labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from judgetrial.common.errors import suggest
from judgetrial.providers.hf.prompts import LocalQuestion
from judgetrial.providers.hf.scorer import Scorer
from judgetrial.providers.hf.tokens import TokenReader, Tokens


@dataclass(frozen=True)
class ClassifiedText:
    """A tokenized text or pair, with the classes that stand for each option of one question."""

    inputs: dict[str, Tokens]
    classes: list[list[int]]
    is_noul: bool

    @property
    def size(self) -> int:
        """The number of input tokens."""
        return len(self.inputs["input_ids"])


class Classifier(Scorer):
    """Gives each option the probability of the classes that are mapped to it."""

    def __init__(self, model: Any, reader: TokenReader) -> None:
        super().__init__(model, reader)
        config = model.config
        if config.problem_type == "regression":
            raise ValueError("it is a regression model, which gives no probabilities")
        self.independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
        """Whether each class has a sigmoid of its own, in place of one softmax over all."""
        self.positions = {name: position for position, name in config.id2label.items()}

    def problems(self, classes: Mapping[str, str]) -> list[str]:
        """What is wrong with one question's map from classes to labels."""
        if unknown := [name for name in classes if name not in self.positions]:
            return [f"the model has no class {name!r}. {suggest(name, self.positions)}" for name in unknown]
        left = [name for name in self.positions if name not in classes]
        # Where one side of a yes-or-no question is mapped, the classes that are left are the other side.
        if left and not self.independent and len(set(classes.values())) > 1:
            return [f"give a label for {', '.join(left)} too, or its probability would be lost."]
        return []

    def encode(self, question: LocalQuestion) -> ClassifiedText:
        """Tokenize the state's one or two fields, as they are. A classifier reads no instructions."""
        inputs = self.reader.inputs(*question.state.values())
        self.reader.check_length(len(inputs["input_ids"]))
        text_alone = replace(question, instructions="", hypothesis="", options={})
        self.reader.check_readable(text_alone, [inputs["input_ids"]], [])
        classes = [
            [self.positions[name] for name, label in question.classes.items() if label == option]
            for option in question.options
        ]
        return ClassifiedText(inputs, classes, question.type == "noul")

    def score(self, encoded: Sequence[ClassifiedText]) -> list[list[float]]:
        """The log probability of each option of each question. Questions about one text share its pass."""
        distinct = list({text.inputs["input_ids"]: text.inputs for text in encoded}.values())
        by_tokens: dict[Tokens, list[float]] = {}
        with self.inference():
            for batch in self._batches(distinct):
                logits = self.classify(batch).double()
                rows = torch.sigmoid(logits) if self.independent else logits.softmax(-1)
                by_tokens.update(zip((inputs["input_ids"] for inputs in batch), rows.tolist(), strict=True))
        shares = (self._shares(text, by_tokens[text.inputs["input_ids"]]) for text in encoded)
        return [[math.log(share) if share > 0 else -math.inf for share in row] for row in shares]

    def _batches(self, texts: list[dict[str, Tokens]]) -> list[list[dict[str, Tokens]]]:
        """Group texts into forward passes. A model without a padding token takes one at a time."""
        if self.model.config.get_text_config().pad_token_id is None:
            return [[inputs] for inputs in texts]
        return [
            [texts[i] for i in batch] for batch in self.batches([inputs["input_ids"] for inputs in texts])
        ]

    def _shares(self, text: ClassifiedText, probabilities: list[float]) -> list[float]:
        """Each option's probability, up to a constant. Exclusive classes add up; of others the largest counts."""
        if not all(map(math.isfinite, probabilities)):
            raise ValueError("the model's output is not a number")
        mapped = [[probabilities[position] for position in positions] for positions in text.classes]
        shares = [max(each, default=0.0) if self.independent else sum(each) for each in mapped]
        if text.is_noul and not all(mapped):
            yes = shares[0] if mapped[0] else 1 - shares[1]
            return [yes, 1 - yes]
        return shares
