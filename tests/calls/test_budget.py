"""The ceiling, what calls cost, and the projections."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgetrial.calls.run_budget import RunBudget
from judgetrial.common.errors import UserError
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from support.calls import billed_usd, entries, failing, number, send, statuses, study, tally
from support.project import JEV, LUNA, cases, settings

DEAR = {"input": 1, "cached": 0.10, "output": 4}


def luna(project, count=1, **changes):
    project.write(settings(judges={"luna": LUNA | changes}), cases(count))


@pytest.mark.usefixtures("each_provider")
def test_the_ceiling_holds_over_judges_shards_and_resumes_and_raising_it_finishes(project, server):
    server.tokens = lambda call: len(call.body) + 2048
    judges = {"jev": JEV | {"shards": 4, "concurrency": 32}, "luna": LUNA | {"shards": 4, "concurrency": 32}}
    for budget in (0.002, 0.002, 0.01, 0.02):
        project.write(settings(judges=judges, budget_usd=budget), cases(60))
        with pytest.raises(UserError, match="Raise `budget_usd`"):
            send(project)
        # No more than one worst case is left unused.
        assert budget - 0.001 < billed_usd(server) <= budget
    project.write(settings(judges=judges))
    send(project)
    assert len(server.calls) == len(server.sent) == 120


def test_calls_in_flight_are_reserved_at_their_worst_and_settled_from_usage(project, server):
    # A worst case is about 2,200 tokens, so $0.25 covers one call in flight; each then costs 100 tokens.
    study(project, 3, price={"input": 100}, study={"budget_usd": 0.25})
    server.tokens, server.latency = lambda call: 100, 0.02
    send(project)
    assert (server.most_in_flight, tally(project).spent_usd) == (1, pytest.approx(0.03))


@pytest.mark.parametrize(("status", "kept"), [(500, True), (429, False)])
@pytest.mark.usefixtures("each_provider")
def test_a_failed_call_keeps_its_reservation_only_if_it_may_have_been_billed(project, server, status, kept):
    study(project, 1)
    server.fault = failing(lambda call: call.attempt == 1, status)
    ledger = project.live()["judges"][0]["ledger"]
    assert ledger["unsettled_usd"] == pytest.approx(kept * entries(project, "intent")[0]["reserved_usd"])
    assert tally(project).spent_usd == pytest.approx(billed_usd(server) + ledger["unsettled_usd"])


@pytest.mark.usefixtures("each_provider")
def test_a_provider_that_counts_past_the_worst_case_is_believed_from_then_on(project, server):
    # Each call costs $0.042, hundreds of times its reservation.
    study(project, 20, concurrency=4, study={"budget_usd": 0.5})
    server.tokens = lambda call: 1_000_000
    send(project, limit=4)
    for _ in range(2):
        with pytest.raises(UserError, match="budget"):
            send(project)
    assert len(server.calls) == 11


def test_lowering_a_price_does_not_refund_what_was_spent(project, server):
    study(project, 4)
    send(project, limit=2)
    spent = tally(project).spent_usd
    study(project, 4, price={"input": 0.001})
    assert tally(project).spent_usd == spent


def test_a_paid_judge_without_a_price_and_a_study_without_a_budget_do_not_start(project, server):
    study(project, 2, price=None, study={"budget_usd": None})
    with pytest.raises(UserError, match=r"(?s)jev needs a `price`.*`budget_usd` is missing"):
        send(project)
    assert not server.calls and not project.layout().evidence.exists()


def test_a_budget_of_zero_allows_free_calls_and_no_others(project, server):
    study(project, 2, study={"budget_usd": 0})
    with pytest.raises(UserError, match="budget"):
        send(project)
    assert not server.calls
    study(project, 2, price={"input": 0}, study={"budget_usd": 0})
    send(project)
    assert statuses(project) == {"ok": 2}


@pytest.mark.parametrize(
    ("written", "price", "cost"), [(0, DEAR, 0.00068), (100, DEAR | {"cache_write": 3}, 0.00088)]
)
def test_cached_cache_write_and_reasoning_tokens_are_parts_of_the_totals(
    project, server, written, price, cost
):
    luna(project, price=price)
    usage = {
        "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800, "cache_write_tokens": written},
        "output_tokens": 100, "output_tokens_details": {"reasoning_tokens": 60},
    }  # fmt: skip
    server.fault = lambda call, reply: reply.update(usage=usage)
    assert project.live()["judges"][0]["ledger"]["cost_usd"] == pytest.approx(cost)
    assert tally(project, judge="luna").spent_usd == pytest.approx(cost)


def test_unknown_usage_is_an_unknown_cost_and_keeps_its_reservation(project, server):
    luna(project)
    server.fault = lambda call, reply: reply.update(usage=None)
    assert project.live()["judges"][0]["ledger"]["cost_usd"] is None
    assert tally(project, judge="luna").spent_usd == entries(project, "intent")[0]["reserved_usd"] > 0


@pytest.mark.parametrize("status", ["truncated", "refused"])
def test_a_truncated_or_refused_reply_is_saved_final_and_charged(project, server, status):
    luna(project, price=DEAR)
    ending = {
        "truncated": {
            "status": "incomplete",
            "incomplete_details": {"reason": "max_output_tokens"},
            "output": [],
        },
        "refused": {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]},
    }[status] | {"usage": {"input_tokens": 100, "output_tokens": 256}}
    server.fault = lambda call, reply: reply.update(ending)
    ledger = project.live()["judges"][0]["ledger"]
    assert (project.table()[0]["status"], len(server.calls)) == (status, 1)
    assert (ledger["output_tokens"], ledger["cost_usd"]) == (256, pytest.approx(0.001124))
    assert json.loads(entries(project, "outcome")[0]["body"]).items() >= ending.items()


def test_an_oversized_case_is_final_and_stops_nothing(project, server):
    study(project, 3)
    server.fault = failing(
        lambda call: number(call) == 1, 400, {"detail": {"error_type": "max_tokens_exceeded"}}
    )
    send(project)
    assert (len(server.calls), statuses(project)) == (3, {"ok": 2, "too_long": 1})


def test_limit_makes_that_many_more_calls_of_each_judge_over_all_shards(project, server):
    project.write(settings(judges={"jev": JEV | {"shards": 3}, "luna": LUNA}), cases(10))
    for limit, made in ((0, 0), (4, 8), (3, 14), (50, 20)):
        assert not project.layout().seal.exists()
        project.live(limit=limit)
        assert len(server.calls) == made
    assert project.layout().seal.exists()


def test_limit_projects_the_rest_from_the_usage_so_far(project, server, caplog):
    study(project, 10, price={"input": 1})
    server.tokens = lambda call: 1000
    project.live(limit=2)
    assert "jev: 8 calls to make; projected cost $0.008 (from usage so far)" in caplog.text


def test_a_live_run_shows_progress_spend_and_time_left(project, server, caplog):
    study(project, 2, price={"input": 1})
    server.tokens = lambda call: 1000
    project.live()
    assert "2 calls made, 0 to go; spent $0.002 of $5.00; time left 0:00:00" in caplog.text


def test_plan_shows_the_calls_and_a_worst_case_that_bounds_the_bill(project, server, caplog):
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, repeats=2), cases(5))
    loaded = load_study(project.layout())
    write_plan(loaded, None)
    project.step("show_plan")
    assert "luna: 10 calls to make; projected cost $" in caplog.text and "within the budget" in caplog.text
    assert not server.calls and not project.layout().evidence.exists()
    planned = json.loads((project.layout().results / "plan.json").read_bytes())["judges"]
    project.live()
    reserved = sum(intent["reserved_usd"] for intent in entries(project, "intent"))
    assert billed_usd(server) < reserved == pytest.approx(sum(row["worst_usd"] for row in planned.values()))


STEP = st.tuples(st.sampled_from(["send", "send", "reply", "die"]), st.sampled_from("abc"), st.floats(0, 1))


@given(st.floats(0, 5), st.lists(STEP, min_size=20, max_size=80))
def test_no_order_of_sends_replies_and_deaths_passes_the_ceiling(budget, steps):
    totals, billed, flying = RunBudget("run", budget, 0.0), 0.0, {job: [] for job in "abc"}
    for step, job, size in steps:
        if step == "send" and totals.fits(size):
            totals.reserve(job, "jev", size)
            flying[job].append(size)
        elif step == "reply" and flying[job]:
            worst = flying[job].pop(0)
            totals.settle(job, worst, worst * size)
            billed += worst * size
        elif step == "die" and flying[job]:
            totals.write_off([job])
            billed, flying[job] = billed + sum(flying[job]), []
        assert billed + sum(map(sum, flying.values())) <= budget + 1e-9
        assert totals.spent_usd == pytest.approx(billed, abs=1e-9)
        assert totals.flying() == sum(map(len, flying.values()))
