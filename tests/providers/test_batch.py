"""`batch: true`, counted at the server."""

import json
from collections import Counter

import pytest
from openai.types import Batch

from judgetrial.calls import batch_submit
from judgetrial.calls.resolve import resolve
from judgetrial.common.errors import UserError
from judgetrial.evidence.status import cached_status
from judgetrial.providers.transports.openai_batches import BatchService
from judgetrial.study.load import load_study
from support.batch import BatchServer
from support.calls import send
from support.project import JEV, KEY, LUNA, cases, settings
from support.server import error

# A call of 1,000 tokens in and 12 out, at half of $0.20 and $1.20 per million.
EACH = 0.0001072


class Killed(BaseException):
    pass


@pytest.fixture
def server(monkeypatch, no_real_provider):
    with BatchServer() as running:
        running.tokens = lambda call: 1000
        monkeypatch.setenv("TYPESAFE_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{running.url}/v1")
        yield running


def write(project, count=4, budget=5, **judge):
    luna = LUNA | {"batch": True, "backoff": 0} | judge
    project.write(settings(judges={"luna": luna}, budget_usd=budget), cases(count))


def tally(project):
    return cached_status(project.layout(), load_study(project.layout()).study)["luna"]


def finish(project, server, count=4):
    """End what is out and collect it. Every case must then be answered, and paid for once."""
    server.end()
    send(project)
    assert tally(project).statuses == {"ok": count}
    assert list(server.sent.values()) == [1] * count
    assert tally(project).spent_usd == pytest.approx(count * EACH)


@pytest.mark.slow
def test_one_run_submits_and_a_later_one_collects_at_half_price(project, server, caplog):
    write(project)
    project.live()
    project.live()
    assert (server.sizes, tally(project).statuses) == ([4], {"submitted": 4})
    assert "(batch_1) is in progress: 0 of 4 calls are done" in caplog.text
    finish(project, server)
    assert "(batch_1) is completed: 4 ok" in caplog.text
    assert Batch.model_validate(server.batches["batch_1"]).endpoint == "/v1/responses"
    project.live()
    assert project.layout().seal.exists()
    project.judgetrial("verify")


def test_a_line_holds_the_planned_request_and_its_reply_is_joined_by_id(project, server):
    server.answer = lambda call, *_: float(int(call.state["text"][-1]) % 2 == 0)
    write(project)
    project.live()
    finish(project, server)
    project.live()
    assert [row["correct"] for row in project.table()] == ["1"] * 4
    assert set(server.sent) == {p.read_bytes() for p in project.layout().results.glob("requests/**/*.json")}


@pytest.mark.parametrize("status", ["expired", "cancelled"])
def test_a_batch_cut_short_keeps_its_answers_and_only_the_rest_goes_again(project, server, status):
    write(project)
    send(project)
    server.end(status, run=3)
    send(project)
    assert server.sizes == [4, 1]
    finish(project, server)


def test_expiry_uses_up_no_retry(project, server):
    write(project)
    for _ in range(4):
        send(project)
        server.end("expired", run=0)
    send(project)
    finish(project, server)


def test_a_failed_batch_stops_the_run_once_with_its_reason_and_costs_nothing(project, server):
    write(project)
    send(project)
    server.end("failed", run=0)
    with pytest.raises(UserError, match="failed: The queue is full"):
        send(project)
    assert (tally(project).statuses, tally(project).spent_usd) == ({"pending": 4}, 0)
    send(project)
    finish(project, server)


@pytest.mark.parametrize(
    ("step", "trouble"),
    [("upload", "lose"), ("create", "drop"), ("create", "lose"), ("create", 500), ("create", 400)],
)
def test_a_submission_that_breaks_off_ends_in_one_batch(project, server, step, trouble):
    write(project)
    server.trouble[step] = error(trouble) if isinstance(trouble, int) else trouble
    with pytest.raises(UserError, match=r"[Rr]un again"):
        send(project)
    assert server.steps.count(step) == 1
    send(project)
    assert server.sizes == [4]
    finish(project, server)


@pytest.mark.parametrize("step", ["upload", "create"])
@pytest.mark.parametrize("done", [False, True])
def test_a_kill_before_or_after_each_step_ends_in_one_batch(project, server, monkeypatch, step, done):
    real = getattr(BatchService, step)

    def killed(*arguments):
        assert Counter(entry["type"] for entry in project.journal())["intent"] == 4
        if done:
            real(*arguments)
        raise Killed

    write(project)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(BatchService, step, killed)
        send(project)
    send(project)
    assert server.sizes == [4]
    finish(project, server)


def test_an_orphan_is_found_behind_other_batches(project, server):
    write(project)
    server.trouble["create"] = "lose"
    with pytest.raises(UserError):
        send(project)
    server.batches |= {name: {"id": name, "status": "completed", "metadata": None} for name in "ab"}
    finish(project, server)
    assert server.steps.count("list") == 3


def test_a_batch_that_may_yet_appear_is_not_sent_again(project, server, caplog):
    write(project, backoff=5)
    server.trouble["create"] = "drop"
    with pytest.raises(UserError):
        project.live()
    project.live()
    assert (server.steps.count("create"), tally(project).statuses) == (1, {"submitted": 4})
    assert "may yet appear" in caplog.text


@pytest.mark.parametrize("orphan", [False, True])
def test_another_account_does_not_pay_again_until_the_user_decides(project, server, orphan):
    write(project)
    if orphan:
        server.trouble["create"] = "lose"
        with pytest.raises(UserError):
            send(project)
    else:
        send(project)
    batch = server.batches["batch_1"]["metadata"]["judgetrial_batch"]
    server.batches, server.stored = {}, {}
    with pytest.raises(UserError, match=f"(?s)unknown to the provider.*--evaluation {batch}"):
        send(project)
    assert not server.batches
    assert resolve(load_study(project.layout()), "resend", "The account is closed.", evaluations=[batch]) == 4
    send(project)
    assert server.sizes == [4]


@pytest.mark.parametrize("status", ["completed", "expired"])
def test_answers_missing_from_a_cut_file_are_fetched_again_not_bought_again(project, server, status):
    write(project)
    send(project)
    server.end(status, run=4)
    file = server.batches["batch_1"]["output_file_id"]
    whole, server.stored[file] = server.stored[file], server.stored[file][:-30]
    with pytest.raises(UserError, match="no reply for 1 calls"):
        send(project)
    server.stored[file] = whole
    finish(project, server)


def test_a_failed_download_loses_nothing_and_quotes_no_key(project, server):
    write(project)
    send(project)
    server.end()
    server.trouble["content"] = error(401, {"error": {"message": f"Wrong key {KEY}"}})
    with pytest.raises(UserError, match=r"HTTP 401: Wrong key \[key\]"):
        send(project)
    finish(project, server)


def test_a_failing_line_is_sent_three_times_and_a_final_one_once(project, server):
    faults = {
        "case 0": (500, None),
        "case 1": (400, {"error": {"code": "context_length_exceeded", "message": KEY}}),
    }
    server.fault = lambda call, reply: (
        error(*faults[text]) if (text := call.state["text"]) in faults else None
    )
    write(project)
    for _ in range(3):
        project.live()
        server.end()
    with pytest.raises(UserError, match="waits for your decision"):
        project.live()
    assert server.sizes == [4, 1, 1]
    assert [row["status"] for row in project.table()] == ["unanswered", "too_long", "ok", "ok"]
    assert KEY not in json.dumps(project.journal())


def test_rate_limited_lines_are_never_given_up(project, server):
    server.fault = lambda call, reply: error(429) if call.attempt <= 3 else None
    write(project, 1)
    for _ in range(5):
        send(project)
        server.end()
    assert (tally(project).statuses, server.sizes) == ({"unanswered": 1}, [1, 1, 1])


def test_a_line_that_is_turned_away_among_answers_is_set_aside(project, server):
    server.fault = lambda call, reply: error(400) if call.number == 1 else None
    write(project)
    for _ in range(3):
        send(project)
        server.end()
    assert (tally(project).statuses, server.sizes) == ({"unanswered": 1, "ok": 3}, [4])


def test_no_batch_follows_one_that_bought_no_answers(project, server):
    server.fault = lambda call, reply: reply["output"][0]["content"][0].update(text="Hard to say.")
    write(project, 20)
    send(project, limit=5)
    server.end()
    with pytest.raises(UserError, match="--go-on luna"):
        send(project)
    assert server.sizes == [5]


def test_lines_without_credit_stop_the_run_and_go_again_later(project, server):
    broke = {"error": {"code": "insufficient_quota", "message": "No credit."}}
    server.fault = lambda call, reply: error(429, broke) if call.number > 2 else None
    write(project)
    send(project)
    server.end()
    with pytest.raises(UserError, match="No credit"):
        send(project)
    send(project)
    assert server.sizes == [4, 2]


def test_a_held_reply_is_asked_about_after_the_whole_batch_is_kept(project, server):
    server.fault = lambda call, reply: reply.update(output=[]) if call.number == 1 else None
    write(project)
    send(project)
    server.end()
    with pytest.raises(UserError, match="held"):
        project.live()
    assert (tally(project).statuses, server.sizes) == ({"held": 1, "ok": 3}, [4])


def test_a_batch_is_collected_after_batch_is_turned_off(project, server):
    write(project)
    send(project, limit=3)
    write(project, batch=False)
    send(project)
    assert tally(project).statuses == {"submitted": 3, "ok": 1}
    server.end()
    send(project)
    assert (server.sizes, list(server.sent.values())) == ([3], [1] * 4)
    assert tally(project).spent_usd == pytest.approx(3 * EACH + 2 * EACH)


def test_shards_share_the_limit_and_may_change_while_batches_are_out(project, server):
    write(project, 6, shards=2)
    send(project, limit=4)
    assert server.sizes == [3, 1]
    write(project, 6, shards=3)
    send(project)
    finish(project, server, 6)


def test_only_what_fits_the_budget_is_submitted_and_collecting_frees_the_rest(project, server):
    # The worst case of a call is about $0.00038.
    write(project, budget=0.0008, shards=2)
    for sizes in ([2], [2, 1], [2, 1, 1]):
        send(project)
        send(project)
        assert server.sizes == sizes
        assert tally(project).spent_usd <= 0.0008
        server.end()
    finish(project, server)


def test_a_budget_that_fits_nothing_is_an_error(project, server):
    write(project, budget=0.0001)
    with pytest.raises(UserError, match="budget"):
        send(project)
    assert not server.steps


@pytest.mark.parametrize(("limit", "most"), [("MOST_REQUESTS", 2), ("MOST_BYTES", 1200)])
def test_batches_are_split_at_the_providers_limits(project, server, monkeypatch, limit, most):
    monkeypatch.setattr(batch_submit, limit, most)
    write(project, 5)
    send(project)
    assert server.sizes == [2, 2, 1]
    assert max(map(len, server.stored.values())) <= 1200
    finish(project, server, 5)


def cascade(policy):
    judges = {"jev": JEV, "luna": LUNA | {"batch": True}}
    return settings(judges=judges, baselines=[], cascade={"first": "jev", "then": "luna", "policy": policy})


def test_a_cascade_batches_only_what_escalates(project, server):
    chances = {"case 0": 0.99, "case 1": 0.01, "case 2": 0.6, "case 3": 0.4}
    server.answer = lambda call, *_: chances[call.state["text"]]
    project.write(cascade({"clear": 0.25, "flag": 0.9}), cases(4))
    project.live()
    assert server.sizes == [2]
    server.end()
    project.live()
    assert [(row["route"], row["decision"]) for row in project.table("routing.csv")] == [
        ("flag", "defect"), ("clear", "clean"), ("escalate", "defect"), ("escalate", "clean"),
    ]  # fmt: skip


def test_an_audit_in_batches_asks_what_a_live_audit_asks(project, server):
    study = cascade({"agreement": 0.8, "confidence": 0.8})
    project.write(study, cases(60))
    while not project.layout().seal.exists():
        project.live()
        project.live()
        server.end()
        assert len(server.batches) < 20
    study["judges"]["luna"] = LUNA
    project.write(study, cases(60), "live")
    project.live("live")
    routes = [
        [(row["case"], row["route"]) for row in project.table("routing.csv", name)] for name in ("s", "live")
    ]
    assert routes[0] == routes[1]
    assert 0 < sum(server.sizes) == sum(route != "accept" for _, route in routes[0]) < 60
