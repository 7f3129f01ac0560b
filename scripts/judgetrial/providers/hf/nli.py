"""Entailment classifiers such as bart-large-mnli: the state is the premise, each option a hypothesis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from judgetrial.providers.hf.prompts import LocalQuestion, nli_prompt
from judgetrial.providers.hf.scorer import Scorer
from judgetrial.providers.hf.tokens import TokenReader, Tokens


@dataclass(frozen=True)
class Pairs:
    """One question as tokenized pairs of premise and hypothesis."""

    inputs: list[dict[str, Tokens]]

    @property
    def size(self) -> int:
        """The number of input tokens."""
        return sum(len(pair["input_ids"]) for pair in self.inputs)


class Nli(Scorer):
    """Scores each option by how strongly a classifier finds that the state entails its hypothesis."""

    def __init__(self, model: Any, reader: TokenReader) -> None:
        super().__init__(model, reader)
        classes = [
            index for index, name in model.config.id2label.items() if name.lower().startswith("entail")
        ]
        if len(classes) != 1:
            names = ", ".join(model.config.id2label.values())
            raise ValueError(
                f"it is a classifier without an 'entailment' class, so give `labels` for {names}"
            )
        self.entailment = classes[0]

    def encode(self, question: LocalQuestion) -> Pairs:
        """Tokenize the state together with each of the question's hypotheses."""
        premise, hypotheses = nli_prompt(question)
        inputs = []
        for hypothesis in hypotheses:
            inputs.append(self.reader.inputs(premise, hypothesis))
            self.reader.check_length(len(inputs[-1]["input_ids"]))
        rows = [pair["input_ids"] for pair in inputs]
        self.reader.check_readable(question, rows, rows)
        return Pairs(inputs)

    def score(self, encoded: Sequence[Pairs]) -> list[list[float]]:
        """The log probability of entailment for each option of each question."""
        pairs = [pair for each in encoded for pair in each.inputs]
        logprobs: dict[int, list[float]] = {}
        with self.inference():
            for batch in self.batches([pair["input_ids"] for pair in pairs]):
                logprobs.update(zip(batch, self._entailed_or_not([pairs[i] for i in batch]), strict=True))
        ordered = (logprobs[index] for index in range(len(pairs)))
        results = [[next(ordered) for _ in each.inputs] for each in encoded]
        # A lone hypothesis is a noul's, and "neutral" counts as no. Options compete on entailment.
        return [rows[0] if len(rows) == 1 else [entailed for entailed, _ in rows] for rows in results]

    def _entailed_or_not(self, pairs: list[dict[str, Tokens]]) -> Any:
        """Run one batch, giving each pair the log probabilities of entailment and of anything else."""
        classes = self.classify(pairs).float().log_softmax(-1)
        others = [index for index in range(classes.shape[1]) if index != self.entailment]
        return torch.stack([classes[:, self.entailment], classes[:, others].logsumexp(-1)], -1).tolist()
