"""Encoder-decoder models such as flan-t5: one encoder pass per prompt, whatever the number of options."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from transformers import DynamicCache, EncoderDecoderCache

from judgetrial.providers.hf.prompts import LocalQuestion, seq2seq_prompt
from judgetrial.providers.hf.scorer import Scorer, TokenizedPrompt, exclusive

# Up to this many replies, prompts are decoded together, which copies their keys and values for each reply.
POOLED_REPLIES = 4


class Seq2Seq(Scorer):
    """Scores each option by how likely an encoder-decoder model is to write it."""

    def encode(self, question: LocalQuestion) -> TokenizedPrompt:
        """Tokenize a question's prompt and its options."""
        text, options = seq2seq_prompt(question)
        tokens = self.reader.inputs(text)["input_ids"]
        self.reader.check_length(len(tokens))
        replies = [self.reader.option(option) for option in options]
        self.reader.check_readable(question, [tokens], replies)
        return TokenizedPrompt(tokens, replies)

    def score(self, encoded: Sequence[TokenizedPrompt]) -> list[list[float]]:
        """The log probability of each option of each question."""
        scores: dict[int, list[float]] = {}
        with self.inference():
            for batch in self.batches([prompt.tokens for prompt in encoded]):
                scores.update(zip(batch, self._score_batch([encoded[i] for i in batch]), strict=True))
        return [exclusive(prompt.replies, scores[index]) for index, prompt in enumerate(encoded)]

    def _score_batch(self, prompts: list[TokenizedPrompt]) -> list[list[float]]:
        """The log probability of each prompt's replies: one pass for first tokens, then more for longer replies."""
        rows = [prompt.tokens for prompt in prompts]
        mask = self.mask(rows)
        first_pass = self.model(
            input_ids=self.pad(rows),
            attention_mask=mask,
            decoder_input_ids=self.tensor(
                [[self.model.generation_config.decoder_start_token_id]] * len(rows)
            ),
            use_cache=True,
        )
        first_tokens = self.pad([tuple(reply[0] for reply in prompt.replies) for prompt in prompts])
        padded = first_pass.logits[:, 0].float().log_softmax(-1).gather(-1, first_tokens).tolist()
        scores = [row[: len(prompt.replies)] for row, prompt in zip(padded, prompts, strict=True)]
        # The replies of several tokens, as (row, option). The first group is shared between prompts.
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
                rows_of_replies = [group[i][0] for i in batch]
                rest = self._continue(first_pass, mask, rows_of_replies, [replies[i] for i in batch])
                for index, score in zip(batch, rest, strict=True):
                    row, option = group[index]
                    scores[row][option] += score
        return scores

    def _continue(
        self, first_pass: Any, mask: Any, rows_of_replies: list[int], replies: list[tuple[int, ...]]
    ) -> Any:
        """The log probability of the rest of each reply, after its first token, reusing the first pass's cache."""
        rows = self.tensor(rows_of_replies)

        def pick(tensor: Any) -> Any:
            if len(set(rows_of_replies)) == 1:
                # A view, not a copy.
                return tensor[rows_of_replies[0]].expand(len(rows_of_replies), *tensor.shape[1:])
            return tensor[rows]

        def branch(cache: DynamicCache) -> DynamicCache:
            branched = copy(cache)
            branched.layers = [copy(layer) for layer in cache.layers]
            for layer in branched.layers:
                layer.keys, layer.values = pick(layer.keys), pick(layer.values)
            return branched

        logits = self.model(
            encoder_outputs=(pick(first_pass.encoder_last_hidden_state),),
            attention_mask=pick(mask),
            decoder_input_ids=self.pad([reply[:-1] for reply in replies]),
            cache=EncoderDecoderCache(
                branch(first_pass.cache.self_attention_cache), branch(first_pass.cache.cross_attention_cache)
            ),
            use_cache=True,
        ).logits
        targets = [reply[1:] for reply in replies]
        chosen = logits.float().log_softmax(-1).gather(-1, self.pad(targets)[..., None])[..., 0]
        return (chosen * self.mask(targets)).sum(-1).tolist()
