"""Time the `local` provider against a plain transformers loop: python benchmarks/local_models.py

The loop has the same model and tokens, and takes `--batch` padded rows at a time. A question is one row if all
its replies are single tokens, and otherwise one per option. The loop is timed for LOOP_SECONDS per shape and
scaled by the share of its rows done; such times are marked "~". On a GPU, try --batch 32 --requests 512.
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
# Requests in each of the provider's batches, as by default in a study.
CONCURRENCY = 32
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


def plain_rows(kind, encoded):
    """The model's arguments for each row that the loop runs for one question."""
    if kind == "nli":
        return encoded.inputs
    replies = encoded.replies[:1] if all(len(reply) == 1 for reply in encoded.replies) else encoded.replies
    if kind == "seq2seq":
        return [{"input_ids": encoded.tokens, "labels": reply} for reply in replies]
    return [{"input_ids": encoded.tokens + reply[:-1]} for reply in replies]


def time_loop(local, kind, requests, batch_size):
    import torch  # After LocalModel, which sets how torch's threads wait; the loop gains from that too.

    scorer = local.scorer
    questions = [question for request in requests for question in read_request(request)]
    rows = [row for question in questions for row in plain_rows(kind, scorer.encode(question))]
    filler, start = scorer.reader.tokenizer.pad_token_id, time.perf_counter()
    with torch.inference_mode():
        for first in range(0, len(rows), batch_size):
            batch = rows[first : first + batch_size]
            inputs = {name: scorer.pad([row[name] for row in batch], filler) for name in batch[0]}
            output = scorer.model(**inputs, attention_mask=scorer.mask([row["input_ids"] for row in batch]))
            output.logits.flatten()[0].item()  # Waits for a GPU to finish.
            done, spent = first + len(batch), time.perf_counter() - start
            if spent > LOOP_SECONDS:
                break
    return spent * len(rows) / done, done < len(rows)


def time_provider(local, requests):
    start = time.perf_counter()
    for first in range(0, len(requests), CONCURRENCY):
        assert all(status == 200 for status, _ in local.answer(requests[first : first + CONCURRENCY]))
    return time.perf_counter() - start


def usual_count(kind, state, questions):
    """So many requests take a CPU a few seconds."""
    if questions > 1 or kind == "nli":
        return 1
    return 16 if state == "short" else 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--states", nargs="+", choices=STATES, default=list(STATES))
    parser.add_argument("--questions", nargs="+", type=int, default=[1, 20])
    parser.add_argument("--options", nargs="+", type=int, choices=(4, 50), default=[4, 50])
    parser.add_argument("--requests", type=int, help="for each shape; by default a few")
    parser.add_argument("--batch", type=int, default=1, help="rows in each of the loop's passes")
    parser.add_argument("--dtype", choices=("float32", "bfloat16"))
    given = parser.parse_args()
    print("| Model | State | Questions | Options | Requests | Loop, s | Provider, s | Speed-up |")
    print("|---" * 8 + "|")
    for kind in given.kinds:
        local = LocalModel(*MODELS[kind], dtype=given.dtype)
        local.answer(make_requests(2, 20, 1, 4))  # The first pass reads the weights from disk.
        for state, questions, options in itertools.product(given.states, given.questions, given.options):
            if kind == "nli" and STATES[state] * questions * options > NLI_WORDS:
                continue
            count = given.requests or usual_count(kind, state, questions)
            requests = make_requests(count, STATES[state], questions, options)
            ours = time_provider(local, requests)
            loop, scaled = time_loop(local, kind, requests, given.batch)
            shape = f"{MODELS[kind][0]} | {state} | {questions} | {options} | {count}"
            mark = "~" if scaled else ""
            print(f"| {shape} | {mark}{loop:.2f} | {ours:.2f} | {loop / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
