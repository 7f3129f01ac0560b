"""The scripted server's answers. They follow from the model and the state alone, so a resumed run repeats them."""

import json
import re
from random import Random

DESKS = ["billing", "shipping", "returns"]


def truth(number):
    """The gold labels of the ticket with this number."""
    return {"rude": "no" if number % 2 else "yes", "desk": DESKS[number % 3], "tone": str(number // 2 % 3)}


def ticket_number(call):
    """The number of the ticket or run that a request is about."""
    return int(re.search(r"ticket (\d+)", json.dumps(call.state))[1])


def answer(call, name, kind, labels):
    """A `Server.answer`. It is mostly right, and less sure of itself where it is wrong."""
    random = Random(f"{call.model} {name} {json.dumps(call.state, sort_keys=True)}")
    right = random.random() < (0.85 if call.model.startswith("jev") else 0.95)
    sure = round(random.uniform(0.55, 0.99) if right else random.uniform(0.55, 0.75), 2)
    gold = truth(ticket_number(call)).get(name, "no")
    if name == "unsupported_claim":
        gold = truth(ticket_number(call))["rude"]
    if kind == "noul":
        return sure if (gold == "yes") == right else round(1 - sure, 2)
    others = [label for label in sorted(labels) if label != gold]
    chosen, second = (gold, others[0]) if right else (others[0], gold)
    return {chosen: sure, second: round(1 - sure, 2)}
