"""Decoder-only models. Prompts and replies form one prefix tree, and each of its tokens is computed once.

So the chat preamble is shared by all requests, a state by its questions and a question by its options.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

from judgetrial.providers.hf.prompts import Question, causal_prompt
from judgetrial.providers.hf.scorer import Prompt, Scorer, exclusive
from judgetrial.providers.hf.tokens import Reader, Tokens

SLOT = "JUDGETRIALSLOT"


class Tree:
    """A prefix tree of tokens. Node 0 is the root and has no token."""

    def __init__(self) -> None:
        self.children: list[dict[int, int]] = [{}]

    def add(self, tokens: Tokens, node: int = 0) -> list[int]:
        """Hang tokens below a node, and name the node of each."""
        path = []
        for token in tokens:
            node = self.children[node].setdefault(token, len(self.children))
            if node == len(self.children):
                self.children.append({})
            path.append(node)
        return path

    def walk(self) -> list[tuple[int, int, int]]:
        """Each node with its token and depth, depth first."""
        order = []
        stack = [(node, token, 0) for token, node in self.children[0].items()]
        while stack:
            node, _, depth = visit = stack.pop()
            order.append(visit)
            stack += [(child, token, depth + 1) for token, child in self.children[node].items()]
        return order


class Causal(Scorer):
    def __init__(self, model: Any, reader: Reader) -> None:
        super().__init__(model, reader)
        tokenizer = reader.tokenizer
        if tokenizer.chat_template:
            chat = tokenizer.apply_chat_template(
                [{"role": "user", "content": SLOT}],
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=False,
            )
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

    def encode(self, question: Question) -> Prompt:
        text, options = causal_prompt(question)
        tokens = self.head + self.reader.plain(text) + self.tail
        replies = [self.reader.plain(self.space + option) for option in options]
        self.reader.check_length(len(tokens) + max(map(len, replies)))
        self.reader.check_readable(question, [tokens], replies)
        return Prompt(tokens, replies)

    def score(self, encoded: Sequence[Prompt]) -> list[list[float]]:
        with self.inference():
            scores = self._score_tree(encoded) if self.takes_trees else map(self._score_alone, encoded)
            return [exclusive(prompt.replies, each) for prompt, each in zip(encoded, scores, strict=True)]

    def _score_tree(self, prompts: Sequence[Prompt]) -> list[list[float]]:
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
        wanted: dict[int, list[int]] = {}
        for node, token in (step for replies in steps for reply in replies for step in reply):
            wanted.setdefault(node, []).append(token)
        found = self._run_tree(tree, wanted)
        return [[sum(found[step] for step in reply) for reply in replies] for replies in steps]

    def _run_tree(self, tree: Tree, wanted: dict[int, list[int]]) -> dict[tuple[int, int], float]:
        """Log probabilities of the wanted tokens after their nodes."""
        nodes, tokens, depths = zip(*tree.walk(), strict=True)
        ends = self.tensor(subtree_ends(depths))
        cache = DynamicCache(config=self.model.config)
        seen = self.tensor([])
        found: dict[tuple[int, int], float] = {}
        # Half the budget, as attention within a pass grows with its square.
        for start in range(0, len(nodes), self.budget // 2):
            stop = min(start + self.budget // 2, len(nodes))
            # Finished branches leave the cache, so it never outgrows one prompt and one pass.
            ancestors = ends[seen] > start
            if not ancestors.all():
                for layer in cache.layers:
                    layer.keys, layer.values = layer.keys[:, :, ancestors], layer.values[:, :, ancestors]
            new = torch.arange(start, stop, device=self.device)
            seen = torch.cat([seen[ancestors], new])
            hidden = (seen > new[:, None]) | (ends[seen] <= new[:, None])
            read = [index for index in range(start, stop) if nodes[index] in wanted]
            logits = self.model(
                input_ids=self.tensor([tokens[start:stop]]),
                position_ids=self.tensor([depths[start:stop]]),
                attention_mask=hidden[None, None].to(self.model.dtype) * torch.finfo(self.model.dtype).min,
                cache=cache,
                use_cache=True,
                logits_to_keep=self.tensor(read) - start,
            ).logits[0]
            for index, row in zip(read, logits.float().log_softmax(-1), strict=True):
                node = nodes[index]
                found.update(zip([(node, t) for t in wanted[node]], row[wanted[node]].tolist(), strict=True))
        return found

    def _score_alone(self, prompt: Prompt) -> list[float]:
        """A pass for each stem, which is one pass if all replies are single tokens."""
        scores = {}
        for stem in {reply[:-1] for reply in prompt.replies}:
            keep = len(stem) + 1
            logits = self.model(input_ids=self.tensor([prompt.tokens + stem]), logits_to_keep=keep).logits
            rows = logits[0, -keep:].float().log_softmax(-1)
            for reply in prompt.replies:
                if reply[:-1] == stem:
                    scores[reply] = rows[range(keep), reply].sum().item()
        return [scores[reply] for reply in prompt.replies]


def subtree_ends(depths: Sequence[int]) -> list[int]:
    """In depth-first order, node j is node i or its ancestor exactly if j <= i < ends[j]."""
    ends = [len(depths)] * len(depths)
    path: list[int] = []
    for index, depth in enumerate(depths):
        while len(path) > depth:
            ends[path.pop()] = index
        path.append(index)
    return ends
