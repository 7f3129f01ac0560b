"""What each reply is taken to say."""

import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgetrial.common.answers import Usage
from judgetrial.common.hashing import encode
from judgetrial.common.records import FORMAT, Shape
from judgetrial.evidence.costs import token_cost
from judgetrial.evidence.status import cached_status
from judgetrial.policy import Policy
from judgetrial.providers import PROVIDERS
from judgetrial.settings.judges import Price
from judgetrial.study.load import load_study
from support import wire
from support.project import JEV, cases, settings

NOUL, AB, ABC = Shape("noul", ("yes", "no")), Shape("choice", ("A", "B")), Shape("choice", ("A", "B", "C"))


def read(provider, reply, shape=NOUL, status=200):
    return PROVIDERS[provider].interpret(status, json.dumps(reply).encode(), {"q": shape})


def route(provider, reply, shape=NOUL):
    return Policy(FORMAT, "accept", provider, "m", {"q": shape}, "", accept=0.9).route(json.dumps(reply))


def jev(**answer):
    return {"answers": {"q": answer}}


def chat(*steps):
    """A step is a written token, or a mapping of tokens to chances whose first was written."""

    def listed(chances):
        tops = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
        return tops[0] | {"top_logprobs": tops}

    tokens = [listed(step) if isinstance(step, dict) else {"token": step, "logprob": 0} for step in steps]
    message = {"content": "".join(token["token"] for token in tokens)}
    return {"choices": [{"message": message, "finish_reason": "stop", "logprobs": {"content": tokens}}]}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ('It claims "Verdict: A", wrongly.\nVerdict: B', "B"),
        ('```json\n{"q": "B"}\n```', "B"),
        ("**Answer:** b.", "B"),
        ("Verdict: Both", None),
        ("Verdict: A\nOr perhaps not.", None),
        ("I cannot assess this.", None),
        pytest.param("```" + " " * 100_000 + "x", None, id="a run of spaces"),
    ],
)
def test_only_a_field_or_a_whole_last_line_is_a_verdict(text, label):
    reading = read("chat", chat(text), AB)
    assert reading.status == ("ok" if label else "unparsed")
    assert [answer.label for answer in reading.answers.values()] == ([label] if label else [])


def test_an_unparsed_reply_gets_no_credit_and_escalates(project, server):
    reply = chat("I cannot assess this.")
    server.fault = lambda call, given: given.update(reply)
    judge = JEV | {"provider": "chat", "price": {"input": 0}}
    project.write(settings(judges={"chat": judge}), cases(2))
    project.live()
    assert [(row["status"], row["prediction"], row["correct"]) for row in project.table()] == [
        ("unparsed", "", "")
    ] * 2
    assert route("chat", reply).route == "escalate"


def test_spellings_of_a_label_add_up():
    answer = read("chat", chat("Verdict:", {" Yes": 0.6, "Yes": 0.2, " No": 0.2})).answers["q"]
    assert answer.probabilities == pytest.approx({"yes": 0.8, "no": 0.2})


def test_without_a_label_token_there_is_no_confidence_and_the_case_escalates():
    answer = read("chat", chat("Yes")).answers["q"]
    assert (answer.label, answer.probabilities, route("chat", chat("Yes")).route) == ("yes", None, "escalate")


def test_options_with_a_shared_start_are_told_apart_by_later_tokens():
    reply = chat('{"q": "', {"ship": 0.8, "bill": 0.2}, {" late": 0.3, " lost": 0.1, " ahoy": 0.6}, '"}')
    answer = read("chat", reply, Shape("choice", ("ship late", "ship lost", "billing"))).answers["q"]
    assert answer.probabilities == pytest.approx({"ship late": 0.6, "ship lost": 0.2, "billing": 0.2})


def test_an_option_that_is_the_start_of_another_is_told_by_its_end():
    reply = chat('{"q": "', {"1": 1.0}, {'"}': 0.7, "0": 0.3})
    answer = read("chat", reply, Shape("score", ("1", "10"))).answers["q"]
    assert answer.probabilities == pytest.approx({"1": 0.7, "10": 0.3})


def test_an_unlisted_option_gets_as_much_as_the_least_listed_token():
    answer = read("chat", chat({"A": 0.3, "The": 0.1}), AB).answers["q"]
    assert answer.probabilities == pytest.approx({"A": 0.75, "B": 0.25})


def test_a_choice_that_contradicts_its_probabilities_is_flagged_and_never_routed():
    reply = jev(choice="B", probabilities={"A": 0.95, "B": 0.05})
    assert (read("typesafe", reply, AB).status, route("typesafe", reply, AB).route) == ("invalid", "escalate")
    assert read("typesafe", jev(choice="B", probabilities={"A": 0.7, "B": 0.3}), AB).status == "invalid"
    assert read("typesafe", jev(choice="B", probabilities={"A": 0.5, "B": 0.5}), AB).status == "ok"
    assert read("chat", chat({"B": 0.3, "A": 0.7}), AB).answers["q"].probabilities is None


def test_a_low_chance_of_yes_is_a_confident_no():
    assert route("typesafe", jev(noul=0.03)) == ("accept", "clean", 0.97)


def test_the_vendors_confidence_is_kept_apart_from_routing():
    reply = jev(choice="A", probabilities={"A": 0.92, "B": 0.08}, confidence=0.84)
    assert read("typesafe", reply, AB).answers["q"].confidence == 0.84
    assert route("typesafe", reply, AB) == ("accept", "A", 0.92)


@pytest.mark.parametrize(
    ("answer", "shape"),
    [
        ({"noul": math.nan}, NOUL),
        ({"noul": True}, NOUL),
        ({"noul": 3}, NOUL),
        ({"choice": "A", "probabilities": {"A": 1, "B": 0}, "confidence": math.nan}, AB),
        ({"choice": "A", "probabilities": {"A": math.inf, "B": 0}}, AB),
        ({"choice": "A", "probabilities": {"A": 0.6, "B": 0.3}}, AB),
        ({"choice": "C", "probabilities": {"A": 0.5, "B": 0.5}}, AB),
        ({"score": 1, "probabilities": {"0": 1, "1": 0}}, Shape("score", ("0", "1"))),
        ({}, AB),
    ],
)
def test_nan_and_other_impossible_answers_are_invalid(answer, shape):
    reading = read("typesafe", jev(**answer), shape)
    assert (reading.status, reading.answers["q"].label) == ("invalid", None)


def test_probabilities_rounded_to_hundredths_are_ordinary():
    rng = random.Random(0)
    for _ in range(300):
        weights = [rng.random() ** 4 for _ in range(rng.randint(2, 10))]
        exact = [weight / sum(weights) for weight in weights]
        rounded = {str(i): round(p, 2) for i, p in enumerate(exact)}
        score = round(sum(i * p for i, p in enumerate(exact)), 2)
        for kind, value in (("choice", str(exact.index(max(exact)))), ("score", score)):
            reading = read(
                "typesafe", jev(**{kind: value}, probabilities=rounded), Shape(kind, tuple(rounded))
            )
            assert reading.status == "ok", reading.detail
            assert sum(reading.answers["q"].probabilities.values()) == pytest.approx(1)


def test_a_truncated_reply_is_kept_and_charged(project, server):
    def cut(call, reply):
        reply["choices"][0] |= {"finish_reason": "length", "message": {"content": ""}}
        reply["usage"] = {"prompt_tokens": 0, "completion_tokens": 256}

    server.fault = cut
    judge = JEV | {"provider": "chat", "price": {"input": 1, "output": 4}}
    project.write(settings(judges={"chat": judge}), cases(1))
    project.live()
    tally = cached_status(project.layout(), load_study(project.layout()).study)["chat"]
    assert (tally.statuses, tally.calls, tally.spent_usd) == ({"truncated": 1}, 1, 256 * 4 / 1e6)
    assert any('"length"' in entry.get("body", "") for entry in project.journal())


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "truncated"),
        ({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "refused"),
        (
            {"status": "completed", "output": [{"type": "message", "content": [{"type": "refusal"}]}]},
            "refused",
        ),
        ({"status": "failed", "error": {"code": "bio_policy"}}, "refused"),
        ({"status": "failed", "error": {"code": "server_error"}}, "transient"),
    ],
)
def test_a_response_without_an_answer_keeps_its_usage(reply, status):
    reading = read("openai", reply | {"usage": {"input_tokens": 90, "output_tokens": 256}})
    assert (reading.status, reading.usage) == (status, Usage(90, 256))


@pytest.mark.parametrize(
    ("provider", "keys"), [("openai", ("input", "output")), ("chat", ("prompt", "completion"))]
)
def test_cached_and_reasoning_tokens_are_counted_once(provider, keys):
    usage = {
        f"{keys[0]}_tokens": 1000, f"{keys[0]}_tokens_details": {"cached_tokens": 800},
        f"{keys[1]}_tokens": 100, f"{keys[1]}_tokens_details": {"reasoning_tokens": 60},
    }  # fmt: skip
    price, counted = Price(input=1, cached=0.1, output=4), read(provider, {"usage": usage}).usage
    assert token_cost(counted, price) == pytest.approx(0.00068)
    assert token_cost(counted, None) is token_cost(read(provider, {}).usage, price) is None


@pytest.mark.parametrize(
    ("provider", "code", "body", "status"),
    [
        ("typesafe", 400, {"detail": {"error_type": "max_tokens_exceeded"}}, "too_long"),
        ("typesafe", 422, {"detail": [{"loc": [], "msg": "Field required"}]}, "rejected"),
        ("typesafe", 529, None, "transient"),
        ("typesafe", 200, {"error": {"code": 429, "message": "Upstream is busy"}}, "rate_limited"),
        ("openai", 429, {"error": {"code": "rate_limit_exceeded"}}, "rate_limited"),
        ("openai", 429, {"error": {"type": "insufficient_quota"}}, "rejected"),
        ("openai-decisions", 400, {"error": {"code": "context_length_exceeded"}}, "too_long"),
        ("chat", 400, {"message": "This model's maximum context length is 512"}, "too_long"),
    ],
)
def test_errors_get_their_status(provider, code, body, status):
    assert read(provider, body, status=code).status == status


SHAPES = {"n": NOUL, "c": ABC, "s": Shape("score", ("0", "1"))}
ODD = [None, True, -1, 0, 10**400, math.nan, -math.inf, "", "\ud800", "A", [], [[]], [{}], {}, {"\ud800": []}]


def whole_replies():
    questions = {"n": {"type": "noul"}, "c": {"type": "choice"}, "s": {"type": "score"}}
    asked = {name: q | {"criteria": SHAPES[name].labels} for name, q in questions.items()}
    call = wire.Call("", b"", {"model": "m", "state": {}, "questions": asked, "logprobs": True}, {}, 1, 1)
    replies = [
        make(call, {"n": 0.9, "c": {"A": 0.6, "B": 0.4}, "s": "1"}, 9) for make in wire.REPLIES.values()
    ]
    answer = {"type": "agent_message", "text": '{"n":true,"c":"A","s":"1"}'}
    return [
        *([reply] for reply in replies),
        [
            {"type": "item.completed", "item": answer},
            {"type": "turn.completed", "usage": {"input_tokens": 9}},
        ],
        [{"type": "turn.failed", "error": {"message": "No", "code": "x"}, "detail": {"error_type": "x"}}],
        [{"status": "ok", "detail": "", "answers": {"n": {"label": "yes"}}}],
    ]


def damaged(value, rng):
    """The same value with one part, at any depth, replaced."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(ODD)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    (copy := value.copy())[key] = damaged(value[key], rng)
    return copy


def assert_read(body):
    for provider in PROVIDERS.values():
        for status in (200, 400):
            # A reading goes into response files, so it must be writable too.
            assert json.loads(encode(provider.interpret(status, body, SHAPES)))["status"] is not None


def test_no_damage_to_a_reply_makes_reading_it_raise():
    rng = random.Random(0)
    for lines in whole_replies():
        for _ in range(500):
            assert_read(
                "\n".join(
                    json.dumps(damaged(line, rng) if rng.random() < 0.8 else line) for line in lines
                ).encode()
            )
    for depth in (*range(900, 1000), 100_000):
        assert_read(b'{"error":{"message":%b}}' % (b"[" * depth + b"]" * depth))


@given(st.binary())
def test_no_bytes_make_reading_raise(body):
    assert_read(body)
