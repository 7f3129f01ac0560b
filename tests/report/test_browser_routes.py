"""The reason that the case browser gives for a route."""

import json
from importlib.resources import files

import pytest

from judgetrial.common.records import Shape
from judgetrial.policies.frozen import Policy
from judgetrial.report.browser.routes import CaseRoute, reason

TRIAGE = {"kind": "triage", "clear": 0.1, "flag": 0.9}
TRUST = {"kind": "accept", "accept": 1.0, "scale": "label", "trusted": ["defect"]}


@pytest.mark.parametrize(
    ("settings", "route", "first", "score", "is_partial", "expected"),
    [
        (TRIAGE, "clear", "clean", 0.05, False, "clear"),
        (TRIAGE, "audit", "clean", 0.05, False, "audit"),
        (TRIAGE, "escalate", "clean", 0.4, False, "unsure"),
        (TRIAGE, "escalate", None, None, False, "noAnswer"),
        (TRIAGE, "escalate", "clean", None, False, "noScore"),
        (TRIAGE, "escalate", "clean", 0.05, True, "partOfRun"),
        (TRIAGE | {"decimals": 6}, "escalate", "clean", 0.1, False, "rounded"),
        (TRIAGE | {"keeps_label": True}, "escalate", "defect", 0.05, False, "contradicted"),
        ({"kind": "triage"}, "escalate", "clean", 0.05, False, "noThreshold"),
        (TRUST, "accept", "defect", 1.0, False, "trusted"),
        (TRUST, "escalate", "clean", 0.0, False, "untrusted"),
        ({"kind": "pile"}, "accept", "clean", 0.99, False, "pileKept"),
        ({"kind": "pile"}, "escalate", "clean", 0.6, False, "pileUnsure"),
        ({"kind": "recall", "recall": 0.9}, "escalate", "defect", 0.6, False, "pileSuspect"),
    ],
)
def test_each_way_to_a_route_has_its_own_reason_in_both_languages(
    settings, route, first, score, is_partial, expected
):
    questions = {"bad": Shape("noul", ("yes", "no"))}
    policy = Policy(format=2, provider="recorded", model="m", questions=questions, manifest="", **settings)
    blank = CaseRoute(**dict.fromkeys(CaseRoute._fields))
    row = blank._replace(route=route, first=first, score=score, first_partial=is_partial)
    assert reason(policy, row) == expected
    for language in ("en", "ko"):
        words = json.loads((files("judgetrial.report.browser") / f"words.{language}.json").read_bytes())
        assert expected in words["reasons"]
