"""Spend is never undercounted, however a service reports thinking, caching or its own charge."""

import json

import pytest
import yaml

from judgetrial.common.answers import Usage
from judgetrial.common.records import Shape
from judgetrial.evidence.costs import Call, call_cost, worst_cost
from judgetrial.providers import PROVIDERS
from judgetrial.settings.judges import Price
from support import shared

PRICE = Price(input=1, cached=0.1, output=10)


def millionths(provider, reply, price=PRICE, status=200):
    parsed = PROVIDERS[provider].interpret(
        status, json.dumps(reply).encode(), {"q": Shape("noul", ("yes", "no"))}
    )
    cost = call_cost(Call(parsed.status, parsed.usage, parsed.cost_usd, billable=parsed.billable), price)
    return cost and round(cost * 1e6, 6)


@pytest.mark.parametrize(
    ("file", "provider", "cost"),
    [
        ("azure-chat", "chat", 14 + 9 * 10),
        ("azure-responses", "openai", 18 + 5 * 10),
        ("compat-gemini-hidden-thinking", "chat", 66 + 34 * 10),
        ("compat-openrouter-byok", "chat", 226.5),
    ],
)
def test_a_recorded_reply_costs_what_was_billed(file, provider, cost):
    assert millionths(provider, json.loads(shared(f"data/wire/{file}.json").read_bytes())) == cost


@pytest.mark.parametrize(
    ("file", "provider"),
    [
        ("jev-401", "typesafe"),
        ("jev-choice-and-noul", "typesafe"),
        ("jev-score", "typesafe"),
        ("luna-structured", "openai"),
    ],
)
def test_a_recorded_exchange_costs_its_tokens(file, provider):
    for exchange in yaml.safe_load(shared(f"data/wire/{file}.yaml").read_bytes())["interactions"]:
        status, reply = exchange["response"]["status"]["code"], exchange["response"]["parsed_body"]
        tokens = reply["usage"] if status == 200 else {"input_tokens": 0, "output_tokens": 0}
        assert (
            millionths(provider, reply, status=status)
            == tokens["input_tokens"] + 10 * tokens["output_tokens"]
        )


@pytest.mark.parametrize(
    ("more", "cost"),
    [
        ({"completion_tokens_details": {"reasoning_tokens": 900}}, 100 + 910 * 10),
        ({"completion_tokens_details": {"reasoning_tokens": 5}, "total_tokens": 115}, 100 + 15 * 10),
        ({"cache_read_input_tokens": 900}, 100 + 90 + 10 * 10),
        ({"prompt_tokens_details": {"cached_tokens": 50}, "total_tokens": 160}, 100 + 5 + 10 * 10),
        ({"prompt_tokens_details": {"cached_tokens": 50}, "total_tokens": 110}, 50 + 5 + 10 * 10),
        ({"cost": 1e-5, "is_byok": True, "cost_details": {"upstream_inference_cost": 3e-4}}, 310),
        ({"cost": 0, "is_byok": True}, 100 + 10 * 10),
        ({"cost": 3e-4, "is_byok": False, "cost_details": {"upstream_inference_cost": 3e-4}}, 300),
    ],
)
def test_each_token_and_charge_counts_once(more, cost):
    assert millionths("chat", {"usage": {"prompt_tokens": 100, "completion_tokens": 10} | more}) == cost


def test_a_dearer_tier_is_never_charged_at_the_ordinary_price():
    reply = {"service_tier": "priority", "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    tiered = Price(input=1, output=10, tiers={"priority": 2})
    assert (millionths("chat", reply), millionths("chat", reply, tiered)) == (None, 400)
    assert worst_cost(Usage(100, 10), tiered) == pytest.approx(400e-6)
