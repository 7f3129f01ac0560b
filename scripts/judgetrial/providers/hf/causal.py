"""Decoder-only models. Prompts and replies form one prefix tree, and each of its tokens is computed once.

So the chat preamble is shared by all requests, a state by its questions and a question by its options.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

from judgetrial.providers.hf.prompts import LocalQuestion, causal_prompt
from judgetrial.providers.hf.scorer import Scorer, TokenizedPrompt, exclusive
from judgetrial.providers.hf.templates import SLOT, chat_around_slot
from judgetrial.providers.hf.tokens import TokenReader, Tokens
from judgetrial.providers.thinking import missing_end_tag


class Tree:
    """A prefix tree of tokens. Node 0 is the root and has no token."""

    def __init__(self) -> None:
        self.children: list[dict[int, int]] = [{}]

    def add(self, tokens: Tokens, node: int = 0) -> list[int]:
        """Add tokens below a node, sharing the nodes that exist, and return the node of each token."""
        path = []
        for token in tokens:
            node = self.children[node].setdefault(token, len(self.children))
            if node == len(self.children):
                self.children.append({})
            path.append(node)
        return path

    def walk(self) -> list[tuple[int, int, int]]:
        """List every node with its token and depth, depth first."""
        order = []
        stack = [(node, token, 0) for token, node in self.children[0].items()]
        while stack:
            node, _, depth = visit = stack.pop()
            order.append(visit)
            stack += [(child, token, depth + 1) for token, child in self.children[node].items()]
        return order


class Causal(Scorer):
    """Scores each option by how likely a decoder-only model is to reply with its label."""

    def __init__(self, model: Any, reader: TokenReader) -> None:
        super().__init__(model, reader)
        tokenizer = reader.tokenizer
        if tokenizer.chat_template:
            chat = chat_around_slot(tokenizer)
            if end_tag := missing_end_tag(chat):
                # Otherwise the options would be scored as the first words of the model's thinking.
                chat += f"\n{end_tag}\n\n"
            # The template is tokenized apart from the text, so that only it can hold control tokens.
            self.head, self.tail = (
                tuple(tokenizer.encode(part, add_special_tokens=False)) for part in chat.split(SLOT)
            )
            self.space = ""
        else:
            self.head = () if tokenizer.bos_token_id is None else (tokenizer.bos_token_id,)
            self.tail = reader.plain("\nAnswer:")
            self.space = " "
        # Sliding windows, recurrent layers and ALiBi go by a token's place in the input, not in the tree.
        self.takes_trees = (
            model.is_backend_compatible()
            and "position_ids" in inspect.signature(model.forward).parameters
            and all(type(layer) is DynamicLayer for layer in DynamicCache(config=model.config).layers)
        )

    def encode(self, question: LocalQuestion) -> TokenizedPrompt:
        """Tokenize a question's prompt, inside the model's chat template, and its options' labels."""
        text, options = causal_prompt(question)
        tokens = self.head + self.reader.plain(text) + self.tail
        replies = [self.reader.option(self.space + option) for option in options]
        self.reader.check_length(len(tokens) + max(map(len, replies)))
        self.reader.check_readable(question, [tokens], replies)
        return TokenizedPrompt(tokens, replies)

    def score(self, encoded: Sequence[TokenizedPrompt]) -> list[list[float]]:
        """The log probability of each option of each question."""
        with self.inference():
            scores = self._score_tree(encoded) if self.takes_trees else map(self._score_alone, encoded)
            return [exclusive(prompt.replies, each) for prompt, each in zip(encoded, scores, strict=True)]

    def _score_tree(self, prompts: Sequence[TokenizedPrompt]) -> list[list[float]]:
        """The log probability of each prompt's replies, computing every shared prefix only once."""
        tree = Tree()
        steps = []  # For each prompt and reply: (a node, the token that must follow it).
        for prompt in prompts:
            last = tree.add(prompt.tokens)[-1]
            steps.append(
                [
                    list(zip([last, *tree.add(reply[:-1], last)], reply, strict=True))
                    for reply in prompt.replies
                ]
            )
        needed: dict[int, list[int]] = {}
        for node, token in (step for replies in steps for reply in replies for step in reply):
            needed.setdefault(node, []).append(token)
        logprobs = self._run_tree(tree, needed)
        return [[sum(logprobs[step] for step in reply) for reply in replies] for replies in steps]

    def _run_tree(self, tree: Tree, needed: dict[int, list[int]]) -> dict[tuple[int, int], float]:
        """Run the model over a tree, and return the log probability of each needed token after its node.

        The tree goes in depth first, with an attention mask that lets each token see only its ancestors.
        """
        nodes, tokens, depths = zip(*tree.walk(), strict=True)
        ends = subtree_ends(depths)
        cache = DynamicCache(config=self.model.config)
        cached: list[int] = []
        steps: list[tuple[int, int]] = []
        logprobs = []
        # Half the budget, as attention within a pass grows with its square.
        for start in range(0, len(nodes), self.budget // 2):
            stop = min(start + self.budget // 2, len(nodes))
            # Finished branches leave the cache, so it never outgrows one prompt and one pass.
            ancestors = [place for place, index in enumerate(cached) if ends[index] > start]
            if len(ancestors) < len(cached):
                kept = self.tensor(ancestors)
                for layer in cache.layers:
                    layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
            cached = [*(cached[place] for place in ancestors), *range(start, stop)]
            scored = [index for index in range(start, stop) if nodes[index] in needed]
            wanted = [(row, token) for row, index in enumerate(scored) for token in needed[nodes[index]]]
            steps += [(nodes[scored[row]], token) for row, token in wanted]
            rows, targets = self.tensor(wanted).view(-1, 2).T
            logits = self.model(
                input_ids=self.tensor([tokens[start:stop]]),
                position_ids=self.tensor([depths[start:stop]]),
                attention_mask=self._tree_mask(range(start, stop), cached, ends),
                cache=cache,
                use_cache=True,
                logits_to_keep=self.tensor(scored) - start,
            ).logits[0]
            logprobs.append(logits.float().log_softmax(-1)[rows, targets])
        # Fetched once, since each fetch waits for a GPU to finish.
        return dict(zip(steps, torch.cat(logprobs).tolist(), strict=True))

    def _tree_mask(self, new: range, cached: list[int], ends: list[int]) -> Any:
        """The attention mask that lets each new node see only itself and its ancestors among the cached ones."""
        seeing = torch.arange(new.start, new.stop, device=self.device)[:, None]
        hidden = (self.tensor(cached) > seeing) | (self.tensor([ends[index] for index in cached]) <= seeing)
        return hidden[None, None].to(self.model.dtype) * torch.finfo(self.model.dtype).min

    def _score_alone(self, prompt: TokenizedPrompt) -> list[float]:
        """The log probability of one prompt's replies, for a model that cannot take a tree.

        Replies that differ only in their last token share a pass.
        """
        scores = {}
        for stem in {reply[:-1] for reply in prompt.replies}:
            keep = len(stem) + 1
            logits = self.model(input_ids=self.tensor([prompt.tokens + stem]), logits_to_keep=keep).logits
            rows = logits[0, -keep:].float().log_softmax(-1)
            for reply in prompt.replies:
                if reply[:-1] == stem:
                    scores[reply] = rows[range(keep), reply].sum()
        fetched: list[float] = torch.stack([scores[reply] for reply in prompt.replies]).tolist()
        return fetched


def subtree_ends(depths: Sequence[int]) -> list[int]:
    """For each node in depth-first order, the index at which its subtree ends.

    So node j is node i or its ancestor exactly if j <= i < ends[j].
    """
    ends = [len(depths)] * len(depths)
    path: list[int] = []
    for index, depth in enumerate(depths):
        while len(path) > depth:
            ends[path.pop()] = index
        path.append(index)
    return ends
