"""Encoder-decoder models such as flan-t5: one encoder pass per prompt, whatever the number of options."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from transformers import DynamicCache, EncoderDecoderCache

from judgetrial.providers.hf.prompts import Question, seq2seq_prompt
from judgetrial.providers.hf.scorer import Prompt, Scorer, exclusive

# Up to this many replies, prompts are decoded together, which copies their keys and values for each reply.
POOLED_REPLIES = 4


class Seq2Seq(Scorer):
    def encode(self, question: Question) -> Prompt:
        text, options = seq2seq_prompt(question)
        tokens = self.reader.inputs(text)["input_ids"]
        self.reader.check_length(len(tokens))
        replies = [self.reader.plain(option) for option in options]
        self.reader.check_readable(question, [tokens], replies)
        return Prompt(tokens, replies)

    def score(self, encoded: Sequence[Prompt]) -> list[list[float]]:
        scores: dict[int, list[float]] = {}
        with self.inference():
            for batch in self.batches([prompt.tokens for prompt in encoded]):
                scores.update(zip(batch, self._score_batch([encoded[i] for i in batch]), strict=True))
        return [exclusive(prompt.replies, scores[index]) for index, prompt in enumerate(encoded)]

    def _score_batch(self, prompts: list[Prompt]) -> list[list[float]]:
        rows = [prompt.tokens for prompt in prompts]
        mask = self.mask(rows)
        first = self.model(
            input_ids=self.pad(rows),
            attention_mask=mask,
            decoder_input_ids=self.tensor(
                [[self.model.generation_config.decoder_start_token_id]] * len(rows)
            ),
            use_cache=True,
        )
        opening = first.logits[:, 0].float().log_softmax(-1)
        scores = [
            opening[row, [reply[0] for reply in prompt.replies]].tolist()
            for row, prompt in enumerate(prompts)
        ]
        groups: list[list[tuple[int, int]]] = [[]]
        for row, prompt in enumerate(prompts):
            longer = [(row, option) for option, reply in enumerate(prompt.replies) if len(reply) > 1]
            if len(longer) > POOLED_REPLIES:
                groups.append(longer)
            else:
                groups[0] += longer
        for group in groups:
            replies = [prompts[row].replies[option] for row, option in group]
            for batch in self.batches(replies):
                owners = [group[i][0] for i in batch]
                rest = self._continue(first, mask, owners, [replies[i] for i in batch])
                for index, score in zip(batch, rest, strict=True):
                    row, option = group[index]
                    scores[row][option] += score
        return scores

    def _continue(self, first: Any, mask: Any, owners: list[int], replies: list[tuple[int, ...]]) -> Any:
        """Each reply's log probability after its first token. `owners` are rows of the first pass."""

        def pick(tensor: Any) -> Any:
            if len(set(owners)) == 1:
                return tensor[owners[0]].expand(len(owners), *tensor.shape[1:])  # A view, not a copy.
            return tensor[owners]

        def branch(cache: DynamicCache) -> DynamicCache:
            branched = copy(cache)
            branched.layers = [copy(layer) for layer in cache.layers]
            for layer in branched.layers:
                layer.keys, layer.values = pick(layer.keys), pick(layer.values)
            return branched

        logits = self.model(
            encoder_outputs=(pick(first.encoder_last_hidden_state),),
            attention_mask=pick(mask),
            decoder_input_ids=self.pad([reply[:-1] for reply in replies]),
            cache=EncoderDecoderCache(
                branch(first.cache.self_attention_cache), branch(first.cache.cross_attention_cache)
            ),
            use_cache=True,
        ).logits
        targets = [reply[1:] for reply in replies]
        chosen = logits.float().log_softmax(-1).gather(-1, self.pad(targets)[..., None])[..., 0]
        return (chosen * self.mask(targets)).sum(-1).tolist()
