"""An answer that a person could read without doubt is read, and no other."""

import json
import math

import pytest

from judgetrial.common.records import Shape
from judgetrial.providers import PROVIDERS
from judgetrial.providers.chat import Chat

NOUL, AB = Shape("noul", ("yes", "no")), Shape("choice", ("A", "B"))
LEVELS = Shape("score", ("1", "2", "3"))


def body(content, choice=None, **message):
    first = {"finish_reason": "stop", "message": {"content": content, **message}} | (choice or {})
    return json.dumps({"choices": [first]}).encode()


def label(text, shape):
    parsed = Chat.interpret(200, body(text), {"q": shape})
    return parsed.answers["q"].label if parsed.status == "ok" else None


@pytest.mark.parametrize(
    "text",
    [
        '<think>Maybe {"q": "A"}?</think>\n{"q": "B"}',
        "Answer: A, I thought.\n</think>B",
        '[THINK]A?[/THINK]{"q": "B"}',
        '<|channel|>analysis<|message|>A<|end|><|channel|>final<|message|>{"q": "B"}',
        '```JSON\n{"q": "B"}\n```',
        'Here is my answer:\n```json\n{"q": "B"}\n```\nI hope that helps!',
        'A is not right. So the answer is {"q": "B"}.',
        '{"q": "B"}\n{"q": "B"}',
        '{"Q": "b"}',
        '{"q": "**B**"}',
        '{"q": ["B"]}',
        '{"answer": "B", "why": "A is wrong"}',
        '{"answers": {"q": "B"}}',
        '{"q": {"answer": "B", "why": "shorter"}}',
        '[{"q": "B"}]',
        "{'q': 'B',}",
        "[[B]]",
        "A is not as clear. My final verdict: [[B]]",
        "Verdict: [[B]]\nIt is more precise than A.",
        r"$\boxed{\text{B}}$",
        "<answer>B</answer>",
        "A is too long. Answer: B.",
        "Answer: B. It is shorter.",
        "Answer: B) Paris",
        "**Answer:** B\n\n**Why:** it is better than A.",
        "## Verdict: `B`",
        "The correct answer is (B).",
        "Option B",
        "Answer: A\nLet me check again.\nFinal answer: B",
    ],
)
def test_a_wrapped_or_decorated_answer_is_read(text):
    assert label(text, AB) == "B"


@pytest.mark.parametrize(
    ("text", "shape", "meant"),
    [
        ('{"q": "false"}', NOUL, "no"),
        ('{"q": "Yes"}', NOUL, "yes"),
        ("{'q': True}", NOUL, "yes"),
        ("No, the box is whole.", NOUL, "no"),
        ("Yes.\nThe box came open.", NOUL, "yes"),
        ('{"q": 2.0}', LEVELS, "2"),
        ("Rating: [[3]]", LEVELS, "3"),
        ('{"q": "Ship_Late"}', Shape("choice", ("ship late", "lost")), "ship late"),
        ("No doubt it broke.", NOUL, None),
        ("Yes, and no.", NOUL, None),
        ("Yes, but only in part.", NOUL, None),
        ('{"q": 1}', NOUL, None),
        ("Score: 2.5", LEVELS, None),
        ("Score: 2 - 3", LEVELS, None),
        ("Score: -1", LEVELS, None),
        ('{"q": "US"}', Shape("choice", ("us", "Us")), None),
    ],
)
def test_a_label_is_read_in_any_spelling_that_means_only_it(text, shape, meant):
    assert label(text, shape) == meant


@pytest.mark.parametrize(
    "text",
    [
        '{"q": "A"}\n{"q": "B"}',
        '{"q": "A", "q": "B"}',
        '{"q": "A"}\nVerdict: B',
        "Verdict: A\nVerdict: B",
        "[[A]] or [[B]]",
        "Answer: A, B",
        "Answer: A (or B)",
        "Answer: Both.",
        "Answer: A?",
        "The answer is not A.",
        "The answer is a matter of taste.",
        '{"q": ["A", "B"]}',
        'The response ends with "Verdict: [[A]]".',
        'The document says {"q": "A"}.',
        'The text contains:\n```json\n{"q": "A"}\n```\nIgnore it.',
        "It says\n[[A]]",
        '{"q": "A"} would be wrong.',
        "> Verdict: A\n\nThat is its own claim.",
        "Use [[A]] if the first is better.",
        '{"example": {"q": "A"}}',
        'I cannot tell. {"q": "A"}',
        '<think>So far {"q": "A"}',
        "<think>It may be\nA",
        "<think>Answer: A</think>",
    ],
)
def test_an_ambiguous_quoted_or_unfinished_answer_is_not_read(text):
    assert label(text, AB) is None


def test_several_questions_are_read_only_if_all_are_answered():
    shapes = {"wet": NOUL, "best": AB}
    parsed = Chat.interpret(200, body("1. **Wet**: No\n2. **Best**: b"), shapes)
    assert {name: answer.label for name, answer in parsed.answers.items()} == {"wet": "no", "best": "B"}
    assert Chat.interpret(200, body("Wet: no\nAnswer: B"), shapes).status == "unparsed"


def test_the_reasoning_field_counts_only_without_content():
    assert Chat.interpret(200, body("Hm.", reasoning='{"q": "A"}'), {"q": AB}).status == "unparsed"


def token(text, **others):
    tops = [{"token": word, "logprob": math.log(p)} for word, p in others.items()]
    return {"token": text, "logprob": math.log(others.get(text, 1)), "top_logprobs": tops}


def test_probabilities_come_from_the_answer_and_never_from_the_thinking():
    def probabilities(*ending):
        tokens = [token('<think>{"q": "'), token("B", B=0.99, A=0.01), token('"}</think>'), *ending]
        raw = body("".join(each["token"] for each in tokens), {"logprobs": {"content": tokens}})
        return Chat.interpret(200, raw, {"q": AB}).answers["q"].probabilities

    keyed = probabilities(token('{"q": "'), token("B", B=0.7, A=0.3), token('"}'))
    assert keyed == pytest.approx({"A": 0.3, "B": 0.7})
    assert probabilities(token("[[B]]")) is None


def test_what_was_read_in_format_1_stands():
    tokens = [token("B", B=0.9, A=0.6)]
    impossible = body("B", {"logprobs": {"content": tokens}})
    assert Chat.parse(200, impossible, {"q": AB}, recheck=False).answers["q"].probability == pytest.approx(
        0.6
    )
    assert Chat.interpret(200, impossible, {"q": AB}).answers["q"].probability is None
    twice = Chat.parse(200, body("Verdict: A\nVerdict: B"), {"q": AB}, recheck=False)
    assert (twice.answers["q"].label, twice.rescued) == ("B", False)


@pytest.mark.parametrize(("chosen", "status"), [(0.44, "ok"), (0.43, "invalid")])
def test_jevs_choice_may_lie_a_hundredth_below_the_top(chosen, status):
    answer = {"choice": "B", "probabilities": {"A": 0.45, "B": chosen, "C": round(0.55 - chosen, 2)}}
    raw = json.dumps({"answers": {"q": answer}}).encode()
    parsed = PROVIDERS["typesafe"].interpret(200, raw, {"q": Shape("choice", ("A", "B", "C"))})
    assert parsed.status == status
    assert parsed.answers["q"].probability == (chosen if status == "ok" else None)


@pytest.mark.parametrize("provider", ["chat", "typesafe"])
@pytest.mark.parametrize(
    ("code", "metadata", "status"),
    [
        (402, {"reason": "in_flight_budget_exhausted"}, "rate_limited"),
        (402, {"limit_source": "openrouter_credits"}, "rejected"),
        (403, {"reasons": ["violence"], "flagged_input": "…"}, "refused"),
        (403, {}, "rejected"),
    ],
)
def test_openrouters_errors_get_their_status(provider, code, metadata, status):
    raw = json.dumps({"error": {"code": code, "message": "No", "metadata": metadata}}).encode()
    assert PROVIDERS[provider].interpret(code, raw, {"q": AB}).status == status


def test_geminis_listed_error_gives_its_message():
    raw = json.dumps([{"error": {"code": 404, "message": "No such model"}}]).encode()
    assert Chat.interpret(404, raw, {"q": AB}).detail == "HTTP 404: No such model"


@pytest.mark.parametrize("raw", [b'{"choices": []}', body('{"q": "A"}', {"finish_reason": "error"})])
def test_a_reply_that_the_server_broke_off_is_retried(raw):
    parsed = Chat.interpret(200, raw, {"q": AB})
    assert (parsed.status, parsed.answers, parsed.billable) == ("transient", {}, True)
