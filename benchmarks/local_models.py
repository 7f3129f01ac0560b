"""Time the `local` provider against a plain transformers loop: python benchmarks/local_models.py

The loop takes one question at a time, with the same model and tokens. It makes one forward pass if all
replies are single tokens, and otherwise one per option. It is timed for LOOP_SECONDS per shape and scaled
by the share of its passes done; such times are marked "~".
"""

import argparse
import itertools
import random
import time

from judgetrial.providers.hf.model import LocalModel
from judgetrial.providers.hf.prompts import read_request

MODELS = {
    "seq2seq": ("google/flan-t5-small", "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab"),
    "causal": ("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"),
    "nli": ("facebook/bart-large-mnli", "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce"),
}
# Words in a state. The long one leaves room for 50 options within flan-t5's 512 tokens.
STATES = {"short": 20, "long": 250}
LOOP_SECONDS = 1.5
# An NLI model needs a pass for every option, so its largest shapes would take many minutes.
NLI_WORDS = 1500
TEXT = "parcel door red wet late box road store phone order price letter water table green small open night"
WORDS = TEXT.split()
PAIRS = [" ".join(pair) for pair in itertools.permutations(WORDS, 2)]


def make_requests(count, words, questions, options):
    """Four options are single words; fifty are pairs of words, so that their replies have several tokens."""
    rng = random.Random(0)
    return [
        {
            "state": {"note": " ".join(rng.choices(WORDS, k=words - rng.randrange(words // 4)))},
            "questions": {
                f"q{number}": {
                    "type": "choice",
                    "instructions": f"{rng.choice(PAIRS)}: which option fits this part of the note?",
                    "criteria": dict.fromkeys(rng.sample(WORDS[1:5] if options == 4 else PAIRS, options)),
                }
                for number in range(questions)
            },
        }
        for _ in range(count)
    ]


def plain_passes(kind, encoded):
    """The model's arguments for each pass that the loop makes for one question."""
    if kind == "nli":
        return encoded.inputs
    replies = encoded.replies[:1] if all(len(reply) == 1 for reply in encoded.replies) else encoded.replies
    if kind == "seq2seq":
        return [{"input_ids": encoded.tokens, "labels": reply} for reply in replies]
    return [{"input_ids": encoded.tokens + reply[:-1]} for reply in replies]


def time_loop(local, kind, requests):
    import torch  # After LocalModel, which sets how torch's threads wait; the loop gains from that too.

    questions = [question for request in requests for question in read_request(request)]
    passes = [each for question in questions for each in plain_passes(kind, local.scorer.encode(question))]
    start = time.perf_counter()
    with torch.inference_mode():
        for done, inputs in enumerate(passes, 1):
            output = local.scorer.model(**{name: local.scorer.tensor([row]) for name, row in inputs.items()})
            output.logits[0, -1].tolist()  # Waits for a GPU to finish.
            if (spent := time.perf_counter() - start) > LOOP_SECONDS:
                return spent * len(passes) / done, done < len(passes)
    return spent, False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=MODELS, default=list(MODELS))
    kinds = parser.parse_args().kinds
    print("| Model | State | Questions | Options | Requests | Loop, s | Provider, s | Speed-up |")
    print("|---" * 8 + "|")
    for kind in kinds:
        local = LocalModel(*MODELS[kind])
        local.answer(make_requests(2, 20, 1, 4))  # The first pass reads the weights from disk.
        for (state, words), questions, options in itertools.product(STATES.items(), (1, 20), (4, 50)):
            if kind == "nli" and words * questions * options > NLI_WORDS:
                continue
            count = 1 if questions > 1 or kind == "nli" else 16 if state == "short" else 4
            requests = make_requests(count, words, questions, options)
            start = time.perf_counter()
            replies = local.answer(requests)
            ours = time.perf_counter() - start
            assert all(status == 200 for status, _ in replies)
            loop, scaled = time_loop(local, kind, requests)
            shape = f"{MODELS[kind][0]} | {state} | {questions} | {options} | {count}"
            print(f"| {shape} | {'~' * scaled}{loop:.2f} | {ours:.2f} | {loop / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
