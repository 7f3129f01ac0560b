"""A local model behind TypeSafe's wire format."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from judgetrial.common.errors import UserError, refuse
from judgetrial.providers.hf.prompts import LocalQuestion, Refusal, read_request

# Probabilities are rounded to so many steps.
GRID = 1_000_000

StatusAndBody = tuple[int, dict[str, Any]]


class LocalModel:
    """A loaded Hugging Face model that answers requests in TypeSafe's format.

    `model` is a name on huggingface.co or a folder. Without `kind`, the model's config decides.
    """

    def __init__(self, model: str, revision: str, kind: str | None = None, dtype: str | None = None) -> None:
        # Read when torch is imported. Threads that spin while they wait crawl beside any other job.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        try:
            from judgetrial.providers.hf.loading import load
        except ImportError as error:
            raise UserError(
                f"Local models need the extra `local` ({error}). "
                "In the judgetrial folder, run: pip install -e '.[local]'"
            ) from error
        self.name = f"{model}@{revision}"
        self.scorer = load(model, revision, kind, dtype)

    def check_labels(self, place: str, labels: Mapping[str, str]) -> None:
        """Raise a UserError if a map from a classifier's classes, at this place in the settings, does not fit it."""
        from judgetrial.providers.hf.classifier import Classifier

        assert isinstance(self.scorer, Classifier)
        refuse(f"{place} does not fit the model:", self.scorer.problems(labels))

    def answer(self, requests: Sequence[dict[str, Any]]) -> list[StatusAndBody]:
        """Answer these requests as one batch, with an HTTP-like status and a body for each, in order."""
        replies: dict[int, StatusAndBody] = {}
        ready: dict[int, list[tuple[LocalQuestion, Any]]] = {}
        for index, request in enumerate(requests):
            try:
                ready[index] = [(each, self.scorer.encode(each)) for each in read_request(request)]
            except Refusal as refusal:
                replies[index] = failure(refusal.status, refusal.error_type, str(refusal))
        replies.update(zip(ready, self._run(list(ready.values())), strict=True))
        return [replies[index] for index in range(len(requests))]

    def _run(self, batch: list[list[tuple[LocalQuestion, Any]]]) -> list[StatusAndBody]:
        """Score tokenized requests together, splitting the batch if the model fails on it."""
        if not batch:
            return []
        try:
            scores = iter(self.scorer.score([encoded for request in batch for _, encoded in request]))
            return [self._reply(request, scores) for request in batch]
        except (RuntimeError, ValueError, IndexError, MemoryError) as error:
            if len(batch) == 1:
                return [failure(500, "model_error", f"{type(error).__name__}: {error}")]
        # Out of memory, say. Halving finds the request at fault and spares the others.
        half = len(batch) // 2
        return self._run(batch[:half]) + self._run(batch[half:])

    def _reply(
        self, request: list[tuple[LocalQuestion, Any]], scores: Iterator[list[float]]
    ) -> StatusAndBody:
        """Build the reply to one request, taking the next scores for each of its questions."""
        answers = {question.id: wire_answer(question, next(scores)) for question, _ in request}
        usage = {"input_tokens": sum(encoded.size for _, encoded in request), "output_tokens": 0}
        return 200, {"model": self.name, "answers": answers, "usage": usage}


def failure(status: int, error_type: str, message: str) -> StatusAndBody:
    """An error reply in TypeSafe's format."""
    return status, {"detail": {"error_type": error_type, "message": message}}


def wire_answer(question: LocalQuestion, scores: Sequence[float]) -> dict[str, Any]:
    """One answer in TypeSafe's format, from its options' log probabilities."""
    shares = probabilities(scores)
    if question.type == "noul":
        return {"type": "noul", "noul": shares[0]}
    by_label = dict(zip(question.options, shares, strict=True))
    if question.type == "choice":
        return {
            "type": "choice",
            "choice": max(by_label, key=by_label.__getitem__),
            "probabilities": by_label,
        }
    mean = round(sum(level * share for level, share in enumerate(shares)), 6)
    return {"type": "score", "score": mean, "legend": question.options, "probabilities": by_label}


def probabilities(scores: Sequence[float]) -> list[float]:
    """Turn log scores into probabilities of six decimals that sum to exactly one."""
    top = max(scores)
    weights = [math.exp(score - top) for score in scores]
    total = sum(weights)
    exact = [GRID * weight / total for weight in weights]
    units = [int(value) for value in exact]
    for index in sorted(range(len(units)), key=lambda i: units[i] - exact[i])[: GRID - sum(units)]:
        units[index] += 1
    return [unit / GRID for unit in units]
