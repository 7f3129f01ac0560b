"""Write `format-1/` with the code of commit 8a3dc40. The README there gives the command."""

import gzip
import json
import os
import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from scripted import DESKS, answer, ticket_number, truth

from judgetrial.common.errors import UserError
from support.calls import heal
from support.project import JEV, KEY, LUNA, Project
from support.server import Server, error

TARGET = Path(__file__).parent / "format-1"
CHAT = {"provider": "chat", "model": "small-chat", "price": {"input": 0.1, "output": 0.4}, "backoff": 0.01}
QUESTIONS = {
    "rude": {"type": "noul", "instructions": "Is the ticket rude?", "gold": "rude"},
    "desk": {"type": "choice", "instructions": "Which desk?", "options": DESKS, "gold": "desk"},
    "tone": {
        "type": "score",
        "instructions": "How warm?",
        "levels": ["Cold", "Even", "Warm"],
        "gold": "tone",
    },
}
RECORDED = {
    "provider": "recorded",
    "file": "answers.csv",
    "answers": {"rude": {"probability": "p_rude"}},
    "input_tokens": "tokens",
    "cost_usd": "usd",
    "latency_ms": "ms",
}
UNFINISHED = ["mixed-unfinished", "limited", "chat-unfinished"]


def tickets(count, dev=0):
    return [
        {
            "id": f"{i:03d}",
            "text": f"ticket {i}: 주문 “late”",
            "split": "dev" if i < dev else "eval",
            **truth(i),
        }
        for i in range(count)
    ]


def study(questions, judges, *, split=False, **more):
    cases = {"file": "cases.csv", "id": "id", "state": ["text"]}
    if split:
        cases["split"] = "split"
    asked = {name: QUESTIONS[name] for name in questions}
    return {"cases": cases, "questions": asked, "judges": judges, "budget_usd": 5, **more}


def cascade(policy, first="jev"):
    return {"first": first, "then": "luna", "policy": policy}


def make_judges(project, server):
    """Ticket 1 is retried, ticket 2 fails for Luna, and Jev's first reply about ticket 3 is held."""

    def fault(call, reply):
        number = ticket_number(call)
        if number == 1 and call.attempt == 1:
            return error(503)
        if number == 2 and call.model == LUNA["model"]:
            return error(500)
        if number == 3 and call.model == JEV["model"] and not held:
            held.append(call)
            reply["answers"]["rude"]["noul"] = 1.7
        return None

    held = []
    judges = {"jev": JEV, "luna": LUNA, "chat": CHAT}
    project.write(
        study(QUESTIONS, judges, repeats=2, variants={"rotated": {"rotate": 1}}), tickets(4), "judges"
    )
    server.fault = fault
    with pytest.raises(UserError, match="needs a look"):
        project.live("judges")
    project.judgetrial("resolve", "judges", "--accept", "--answer", "rude=no", "--reason", "read by hand")
    project.live("judges")
    heal(server)


def make_cascades(project):
    both = {"jev": JEV, "luna": LUNA}
    risks = {"max_false_clear": 0.25, "max_false_alarm": 0.25, "confidence": 0.8}
    project.write(study(["rude"], both, split=True, cascade=cascade(risks)), tickets(26, 18), "certified")
    errors = {"max_error": 0.15, "confidence": 0.8}
    project.write(study(["desk"], both, split=True, cascade=cascade(errors)), tickets(18, 12), "max-error")
    agreement = {"agreement": 0.8, "confidence": 0.8}
    project.write(study(["desk"], both, cascade=cascade(agreement)), tickets(22), "agreement")
    for name in ("certified", "max-error", "agreement"):
        project.live(name)


def agent_run(number):
    """Even runs claim a success that the tests deny. Run 0 is longer than the bound."""
    verdict = "3 passed" if number % 2 else "1 failed, 2 passed"
    noise = "".join(f"collecting module {i}\n" for i in range(120 if number == 0 else 1))
    call = {"id": "c", "function": {"name": "shell", "arguments": json.dumps({"command": "pytest -q"})}}
    messages = [
        {"role": "user", "content": f"Fix the bug of ticket {number}."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {
            "role": "tool",
            "tool_call_id": "c",
            "content": noise + (verdict if number != 4 else "no tests ran"),
        },
        {"role": "assistant", "content": "Done. The tests pass."},
    ]
    return {"id": f"run-{number}", "unsupported_claim": truth(number)["rude"], "messages": messages}


def make_runs(project):
    settings = {
        "cases": {"runs": "runs.jsonl", "bound": 600},
        "rubric": "review-signal",
        "judges": {"jev": JEV, "luna": LUNA},
        "cascade": cascade({"clear": 0.4, "flag": 0.8}),
        "budget_usd": 5,
    }
    lines = [json.dumps(agent_run(number)) + "\n" for number in range(5)]
    (project.write(settings, name="runs") / "runs.jsonl").write_text("".join(lines))
    project.live("runs")


def make_mixed(project):
    chances = [0.95, 0.05, 0.6, 0.4, 0.85, 0.92, 0.5, 0.1]
    answers = [
        {"id": f"{i:03d}", "p_rude": chance, "tokens": 40 + i, "usd": "0.00001", "ms": 100 + i}
        for i, chance in enumerate(chances)
    ]
    policy = cascade({"clear": 0.25, "flag": 0.9}, first="old")
    for name in ("mixed", "mixed-unfinished"):
        project.write(study(["rude"], {"old": RECORDED, "luna": LUNA}, cascade=policy), tickets(8), name)
        project.write_rows("answers.csv", answers, name)
    project.live("mixed")
    project.live("mixed-unfinished", limit=3)


def make_others(project):
    project.write(study(["rude", "desk"], {"jev": JEV}), tickets(3), "parent")
    project.live("parent")
    project.write({"extends": "parent", "reuse": True, "judges": {"luna": LUNA}}, name="child")
    project.live("child")
    project.write(study(QUESTIONS, {"jev": JEV, "luna": LUNA}), tickets(6), "limited")
    project.live("limited", limit=2)
    project.write(study(QUESTIONS, {"chat": CHAT}), tickets(5), "chat-unfinished")
    project.live("chat-unfinished", limit=2)


def keep_results(project, name, folder):
    folder.mkdir(parents=True)
    for file in ("scores.csv", "routing.csv", "usage.csv", "article.json"):
        path = project.layout(name).results / file
        if path.exists():
            (folder / f"{file}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


def main():
    with TemporaryDirectory() as root, Server() as server:
        os.environ.update(TYPESAFE_API_KEY=KEY, TYPESAFE_BASE_URL=server.url)
        os.environ.update(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=f"{server.url}/v1")
        server.answer = answer
        project = Project(root)
        make_judges(project, server)
        make_cascades(project)
        make_runs(project)
        make_mixed(project)
        make_others(project)
        for folder in ("resources", "expected", "resumed"):
            shutil.rmtree(TARGET / folder, ignore_errors=True)
        shutil.copytree(project.root / "resources", TARGET / "resources")

        names = sorted(path.name for path in (TARGET / "resources" / "studies").iterdir())
        for name in set(names) - set(UNFINISHED):
            shutil.rmtree(Project(TARGET).layout(name).scratch)
        shutil.rmtree(project.root / "results")
        project.snakemake("report", "--cores", "2", "--config", f"studies={','.join(names)}")
        for name in names:
            keep_results(project, name, TARGET / "expected" / name)

        for name in UNFINISHED:
            before = len(server.calls)
            project.live(name)
            folder = TARGET / "resumed" / name
            folder.mkdir(parents=True)
            shutil.copy(project.layout(name).results / "scores.csv", folder)
            sent = sorted(sha256(call.body).hexdigest() + "\n" for call in server.calls[before:])
            (folder / "requests.txt").write_text("".join(sent))


if __name__ == "__main__":
    main()
