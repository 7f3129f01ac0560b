"""Entailment classifiers such as bart-large-mnli: the state is the premise, each option a hypothesis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from judgetrial.providers.hf.prompts import Question, nli_prompt
from judgetrial.providers.hf.scorer import Scorer
from judgetrial.providers.hf.tokens import Reader, Tokens


@dataclass(frozen=True)
class Pairs:
    inputs: list[dict[str, Tokens]]

    @property
    def size(self) -> int:
        return sum(len(pair["input_ids"]) for pair in self.inputs)


class Nli(Scorer):
    def __init__(self, model: Any, reader: Reader) -> None:
        super().__init__(model, reader)
        classes = [
            index for index, name in model.config.id2label.items() if name.lower().startswith("entail")
        ]
        if len(classes) != 1:
            raise ValueError("it is a classifier without an 'entailment' class")
        self.entailment = classes[0]

    def encode(self, question: Question) -> Pairs:
        premise, hypotheses = nli_prompt(question)
        inputs = []
        for hypothesis in hypotheses:
            inputs.append(self.reader.inputs(premise, hypothesis))
            self.reader.check_length(len(inputs[-1]["input_ids"]))
        rows = [pair["input_ids"] for pair in inputs]
        self.reader.check_readable(question, rows, rows)
        return Pairs(inputs)

    def score(self, encoded: Sequence[Pairs]) -> list[list[float]]:
        pairs = [pair for each in encoded for pair in each.inputs]
        found: dict[int, list[float]] = {}
        with self.inference():
            for batch in self.batches([pair["input_ids"] for pair in pairs]):
                found.update(zip(batch, self._entailed_or_not([pairs[i] for i in batch]), strict=True))
        ordered = (found[index] for index in range(len(pairs)))
        results = [[next(ordered) for _ in each.inputs] for each in encoded]
        # A lone hypothesis is a noul's, and "neutral" counts as no. Options compete on entailment.
        return [rows[0] if len(rows) == 1 else [entailed for entailed, _ in rows] for rows in results]

    def _entailed_or_not(self, pairs: list[dict[str, Tokens]]) -> Any:
        fillers = {"input_ids": self.reader.tokenizer.pad_token_id}
        inputs = {name: self.pad([pair[name] for pair in pairs], fillers.get(name, 0)) for name in pairs[0]}
        mask = self.mask([pair["input_ids"] for pair in pairs])
        classes = self.model(**inputs, attention_mask=mask).logits.float().log_softmax(-1)
        others = [index for index in range(classes.shape[1]) if index != self.entailment]
        return torch.stack([classes[:, self.entailment], classes[:, others].logsumexp(-1)], -1).tolist()
