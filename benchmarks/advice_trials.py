"""Put a world's cases to judgetrial, and return the true loss of what it recommends, or None for nothing.

`by_run` uses `judgetrial.run()` and public results alone. `by_rule` and `pile_by_rule` give arrays to the
rule, which is some fifty times as quick.
"""

import json
import re
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
from advice_worlds import FAILED, MARGIN

import judgetrial
from judgetrial.analysis.advice import rule
from judgetrial.analysis.advice.trial import Audit, Option, Trial
from judgetrial.common.records import Shape
from judgetrial.stats.pile import next_step
from judgetrial.stats.pile_schedule import most_unaudited


@dataclass
class Advice:
    """The option that was recommended, and what it truly loses."""

    option: str
    true_loss: float


def label_names(world):
    """The name of each label, and last an empty one, which `FAILED` indexes."""
    if world.kind == "noul":
        return np.array(["no", "yes", ""], dtype=object)
    prefix = "" if world.kind == "score" else "label"
    return np.array([*(f"{prefix}{label}" for label in range(world.labels)), ""], dtype=object)


def first_probability(world):
    """P(yes) for a yes/no question, and otherwise the probability of the first cheap judge's answer."""
    says_no = (world.cheap[0] == 0) & (world.kind == "noul")
    return np.where(says_no, 1 - world.confidence, world.confidence).round(3)


def study(world, rows, families, rng):
    """The settings and cases of a study of these rows, with recorded judges."""
    names = label_names(world)
    texts = families if world.are_copies else range(len(rows))
    frame = pd.DataFrame({"text": [f"case-{text}" for text in texts], "family": families})
    frame["p"] = np.where(world.cheap[0] == FAILED, np.nan, first_probability(world))[rows]
    answers = {f"cheap{judge}": own for judge, own in enumerate(world.cheap)} | {"strong": world.strong}
    judges = {}
    for place, (judge, own) in enumerate(answers.items()):
        frame[judge], frame[f"{judge}_usd"] = (
            names[own[rows]],
            1e-2 if judge == "strong" else 1e-5 * (place + 1),
        )
        judges[judge] = {"provider": "recorded", "answers": {"q": judge}, "cost_usd": f"{judge}_usd"}
    judges["cheap0"]["answers"]["q"] = {"prediction": "cheap0", "probability": "p"}
    question = {"type": world.kind, "instructions": "Which is it?"}
    if world.kind != "noul":
        question["levels" if world.kind == "score" else "options"] = list(names[:-1])
    if world.has_gold:
        chance = 1 if world.label_chance is None else world.label_chance[rows]
        frame["gold"] = np.where(rng.random(len(rows)) < chance, names[world.gold[rows]], "")
        question["gold"] = "gold"
    settings = {"cases": {"state": ["text"]}, "questions": {"q": question}, "judges": judges}
    if not world.are_copies and families[-1] + 1 < len(rows):
        settings["cases"]["family"] = "family"
    if world.policy:
        settings["cascade"] = {"first": "cheap0", "then": "strong", "policy": world.policy}
        if any(key.startswith("max_") for key in world.policy):
            dev_rows, _ = world.draw(rng)
            frame = with_development_cases(world, frame, dev_rows[:500])
            settings["cases"]["split"] = "split"
    return settings, frame


def with_development_cases(world, frame, rows):
    """The evaluation cases in `frame`, followed by these rows as development cases."""
    names = label_names(world)
    columns = {"gold": world.gold, "cheap0": world.cheap[0], "strong": world.strong}
    dev = pd.DataFrame({column: names[labels[rows]] for column, labels in columns.items()})
    dev["text"], dev["p"] = [f"dev-{row}" for row in range(len(rows))], first_probability(world)[rows]
    return pd.concat([frame.assign(split="eval"), dev.assign(split="dev")], ignore_index=True).ffill()


def routed(world, policy):
    """The cascade's decisions on the whole population, under the thresholds of a policy.json."""
    decisions = world.strong
    if policy.get("accept") is not None:
        decisions = np.where(world.confidence >= policy["accept"], world.cheap[0], decisions)
    if policy.get("clear") is not None:
        decisions = np.where(first_probability(world) <= policy["clear"], 0, decisions)
    if policy.get("flag") is not None:
        decisions = np.where(first_probability(world) >= policy["flag"], 1, decisions)
    return decisions


def by_run(world, rows, families, rng, live=False):
    """Run a whole study. With `live`, a loopback server plays the judges, and answers only what it is asked."""
    settings, frame = study(world, rows, families, rng)
    with tempfile.TemporaryDirectory() as folder:
        if live:
            Path(folder, ".env").write_text("LOOPBACK_KEY=unused\n")
            with serving(world, rows) as url:
                for judge, price in ("cheap0", 0.01), ("strong", 10):
                    settings["judges"][judge] = {
                        "provider": "typesafe",
                        "model": judge,
                        "base_url": url,
                        "key_env": "LOOPBACK_KEY",
                        "price": {"input": price, "output": price},
                    }
                result = judgetrial.run(settings | {"budget_usd": 100}, frame, folder=folder, live=True)
        else:
            result = judgetrial.run(settings, frame, folder=folder)
        verdict = result.article["verdicts"][0]
        if verdict["use"] not in ("cheap", "cascade"):
            return None
        # A pile's advice is about its own cases, and any other advice about cases to come.
        is_pile = "agreement" in (world.policy or {})
        among = rows if is_pile else slice(None)
        if verdict["use"] == "cheap":
            decisions = world.cheap[int(verdict["cheap"].removeprefix("cheap"))][among]
            return Advice(verdict["cheap"], world.loss(decisions, among))
        if is_pile:
            routes = result.routing.set_index(result.routing["case"].astype(int))["route"].sort_index()
            decisions = np.where(routes == "accept", world.cheap[0][rows], world.strong[rows])
        else:
            decisions = routed(world, json.loads((result.folder / "policy.json").read_text()))
        return Advice("cascade", world.loss(decisions, among))


@contextmanager
def serving(world, rows):
    """Answer as the world's first cheap judge and its strong one, in TypeSafe's format. Yields the address."""
    names, probability = label_names(world), first_probability(world)

    def answer(model, row):
        label = (world.strong if model == "strong" else world.cheap[0])[row]
        if world.kind == "noul":
            return {"type": "noul", "noul": float(label if model == "strong" else probability[row])}
        top = float(probability[row])
        chances = dict.fromkeys(names[:-1], (1 - top) / (world.labels - 1)) | {names[label]: top}
        return {"type": "choice", "choice": names[label], "confidence": top, "probabilities": chances}

    class Judge(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1

        def do_POST(self):
            text = self.rfile.read(int(self.headers["Content-Length"])).decode()
            model, row = json.loads(text)["model"], rows[int(re.search(r"case-(\d+)", text)[1])]
            usage = {"input_tokens": 100, "output_tokens": 1}
            body = json.dumps({"model": model, "answers": {"q": answer(model, row)}, "usage": usage}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            """Keep the requests out of the audit's table."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def weighed(world, basis, truth, strong, options, families, audit=None):
    """The name of the option that the rule recommends, among decisions by name. None if there is none."""
    names = label_names(world)
    shape = Shape(type=world.kind, labels=tuple(names[:-1]))
    reference = Option("strong", names[strong], strong_calls=1.0)
    others = [Option(name, names[decisions]) for name, decisions in options.items()]
    must_hold = []
    if world.labels == 2:
        known = np.where(truth == FAILED, options["cheap0"], truth)
        rarer = names[np.bincount(known, minlength=2).argmin()]
        must_hold = list(dict.fromkeys(["yes", rarer])) if world.kind == "noul" else [rarer]
    trial = Trial(basis, shape, names[truth], families, reference, others, must_hold, audit)
    chosen = rule.recommended(rule.weigh(trial, MARGIN)[0])
    return chosen and chosen.name


def by_rule(world, rows, families, rng):
    """Give the rule the answers of a world without failures, copies or chosen labels."""
    options = {f"cheap{judge}": own for judge, own in enumerate(world.cheap)}
    if world.policy:
        options["cascade"] = routed(world, world.policy)
    basis = "ratings" if world.kind == "score" else "accuracy"
    truth = world.gold if world.has_gold else world.strong
    drawn = {name: decisions[rows] for name, decisions in options.items()}
    name = weighed(
        world, basis if world.has_gold else "agreement", truth[rows], world.strong[rows], drawn, families
    )
    return name and Advice(name, world.loss(options[name]))


def pile_by_rule(world, rows, families, rng):
    """Audit a pile, and give the rule only the strong judge's answers that the audit asked for."""
    cheap, strong, seed = world.cheap[0][rows], world.strong[rows], int(rng.integers(2**31))
    target, delta, agrees = world.policy["agreement"], 1 - world.policy.get("confidence", 0.95), {}
    while (step := next_step(world.confidence[rows], cheap, agrees, target, delta, seed)).ask:
        agrees |= {case: bool(cheap[case] == strong[case]) for case in step.ask}
    asked = np.isin(np.arange(len(rows)), list(agrees))
    seen, options = (
        np.where(asked, strong, FAILED),
        {"cheap0": cheap, "cascade": np.where(asked, strong, cheap)},
    )
    audit = Audit(np.array(step.rates), label_names(world)[cheap], most_unaudited(step.allowed, delta, 0.05))
    name = weighed(world, "audit", seen, seen, options, families, audit)
    return name and Advice(name, world.loss(options[name], rows))
