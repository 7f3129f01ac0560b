"""What all families of models share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch

from judgetrial.providers.hf.prompts import LocalQuestion
from judgetrial.providers.hf.tokens import TokenReader, Tokens

# Tokens in one forward pass. A CPU gains nothing from more, as they no longer fit its caches.
CPU_TOKENS = 1024
GPU_TOKENS = 8192
# Share of a batch that may be padding.
PADDING = 0.2


@dataclass(frozen=True)
class TokenizedPrompt:
    """A question for a model that writes, with the reply that stands for each option."""

    tokens: Tokens
    replies: list[Tokens]

    @property
    def size(self) -> int:
        """The number of input tokens."""
        return len(self.tokens)


class OneDnnLinear(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Linear layers through oneDNN, still in float32. On AMD processors torch's default is half as fast."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.linear and not kwargs and args[0].numel():
            return func(args[0].to_mkldnn(), *args[1:]).to_dense()
        return func(*args, **(kwargs or {}))


class Scorer(ABC):
    """Gives the options of questions their log probabilities under one model. Each family has a subclass."""

    def __init__(self, model: Any, reader: TokenReader) -> None:
        self.model = model
        self.reader = reader
        self.device = model.device
        self.budget = CPU_TOKENS if self.device.type == "cpu" else GPU_TOKENS

    @abstractmethod
    def encode(self, question: LocalQuestion) -> Any:
        """Tokenize a question, or raise a `Refusal`. The result has its number of tokens as `size`."""

    @abstractmethod
    def score(self, encoded: Sequence[Any]) -> list[list[float]]:
        """For each question, its options' log probabilities up to a constant."""

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Run the block without gradients, and with the faster linear layers where the CPU has them."""
        x86 = self.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        one_dnn = x86 and torch.backends.mkldnn.is_available()
        with torch.inference_mode(), OneDnnLinear() if one_dnn else nullcontext():
            yield

    def batches(self, rows: Sequence[Tokens]) -> Iterator[list[int]]:
        """Group rows of similar length into batches that fit the token budget, giving their indices."""
        batch: list[int] = []
        used = 0
        for index in sorted(range(len(rows)), key=lambda i: -len(rows[i])):
            used += len(rows[index])
            padded = (len(batch) + 1) * len(rows[batch[0]]) if batch else 0
            # A little padding is cheaper than another pass.
            if padded > self.budget or padded - used > max(PADDING * padded, 64):
                yield batch
                batch, used = [], len(rows[index])
            batch.append(index)
        if batch:
            yield batch

    def classify(self, texts: Sequence[dict[str, Tokens]]) -> Any:
        """Run a batch of tokenized texts or pairs through a sequence classifier, and return its logits."""
        fillers = {"input_ids": self.model.config.get_text_config().pad_token_id or 0}
        inputs = {name: self.pad([text[name] for text in texts], fillers.get(name, 0)) for name in texts[0]}
        return self.model(**inputs, attention_mask=self.mask([text["input_ids"] for text in texts])).logits

    def tensor(self, values: Any) -> Any:
        """Integers as a tensor on the model's device."""
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def pad(self, rows: Sequence[Tokens], filler: int = 0) -> Any:
        """Rows of tokens as one tensor, with the shorter ones filled up on the right."""
        width = max(map(len, rows))
        return self.tensor([row + (filler,) * (width - len(row)) for row in rows])

    def mask(self, rows: Sequence[Tokens]) -> Any:
        """The attention mask that goes with `pad`: one for each real token."""
        return self.pad([(1,) * len(row) for row in rows])


def exclusive(replies: Sequence[Tokens], scores: Sequence[float]) -> list[float]:
    """Correct the log probability of each reply that is a prefix of another, by taking the longer one's away.

    Otherwise "1" would collect the probability of "10" to "19" as well as its own.
    """
    left = [1.0] * len(replies)
    prefixes: list[int] = []
    for index in sorted(range(len(replies)), key=replies.__getitem__):
        while prefixes and replies[index][: len(replies[prefixes[-1]])] != replies[prefixes[-1]]:
            prefixes.pop()
        if prefixes:
            left[prefixes[-1]] -= math.exp(scores[index] - scores[prefixes[-1]])
        prefixes.append(index)
    return [
        score + math.log(share) if share > 0 else -math.inf for score, share in zip(scores, left, strict=True)
    ]
