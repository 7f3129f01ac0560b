"""Full-size files in upstream's layout, with requests built here and not by the product.

The 800 answers of stages 1 and 2 are the published ones, and so are MedQA's disagreements. Every other
reply is made up to have the published counts.
"""

import json
import re
from functools import cache

from korean.sources import (
    STUDIES,
    compact,
    digest,
    jev_request,
    kormed,
    lines,
    medqa,
    per_item,
    sample,
    seen,
)

AT = "2026-09-17T01:00:00+00:00"
CONDITIONS = ("en_en", "ko_en", "ko_ko")
SWAPPED = {"sentence1": "sentence2", "sentence2": "sentence1"}
MEDQA_WORDING = "Select the single best answer to this medical examination question."
MEDQA_ONLY = {"jev": (96, 231, 691, 1030, 1062, 1142, 1250), "luna": (500, 874)}
# Of 100: right in the original order, turned right by the reversal, and turned wrong by it.
ORDER = {
    ("jev", "en_en"): (79, 12, 2),
    ("jev", "ko_ko"): (75, 6, 7),
    ("luna", "en_en"): (81, 9, 2),
    ("luna", "ko_ko"): (74, 10, 11),
}


def manifest_hash(study):
    return re.search(r"manifest_hash: (\w+)", (STUDIES / f"korean-{study}/study.yaml").read_text("utf-8"))[1]


def document(value, ending="\n"):
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").replace("\n", ending).encode()


@cache
def wording(task, condition):
    """Upstream's, where its samples have it."""
    known = {
        (e["task"], e["condition"][3:]): e["instructions"]
        for e in json.loads(sample("evaluation-index.json"))
    }
    return known.get((task, condition[3:]), f"Instructions for {task} in {condition[3:]}.")


def luna_request(jev):
    asked = jev["questions"]["answer"]
    options = asked.get("criteria")
    content = [asked["instructions"], compact(jev["state"]), *([compact(options)] if options else [])]
    answer = {"type": "string", "enum": list(options)} if options else {"type": "boolean"}
    schema = {
        "type": "object",
        "properties": {"answer": answer},
        "required": ["answer"],
        "additionalProperties": False,
    }
    return {
        "model": "gpt-5.6-luna",
        "reasoning": {"effort": "none"},
        "store": False,
        "service_tier": "default",
        "max_output_tokens": 128,
        "input": [{"role": "user", "content": "\n\n".join(content)}],
        "text": {"format": {"type": "json_schema", "name": "decision", "strict": True, "schema": schema}},
    }


def varied(request, turn):
    asked, state = request["questions"]["answer"], request["state"]
    options = list(asked.get("criteria", {}).items())
    state = state if options else {key: state[SWAPPED[key]] for key in state}
    return jev_request(state, asked["instructions"], dict(options[turn:] + options[:turn]))


def jev_reply(labels, gold, prediction, p_gold=None, confidence=0.9, tokens=400):
    p_gold = (0.9 if prediction == gold else 0.1) if p_gold is None else p_gold
    if labels:
        others = [label for label in labels if label != gold] if prediction == gold else [prediction]
        chances = {label: (1 - p_gold) / len(others) for label in others} | {gold: p_gold}
        answer = {"type": "choice", "choice": prediction, "confidence": confidence, "probabilities": chances}
    else:
        answer = {"type": "noul", "noul": p_gold if gold == "1" else round(1 - p_gold, 2)}
    usage = {"input_tokens": tokens, "output_tokens": 20}
    return {"model": "jev-1.13.0", "answers": {"answer": answer}, "usage": usage}


def luna_reply(labels, gold, prediction):
    text = compact({"answer": prediction if labels else prediction == "1"})
    return {
        "model": "gpt-5.6-luna",
        "status": "completed",
        "output": [{"type": "message", "content": [{"type": "output_text", "text": text}]}],
        "usage": {"input_tokens": 200, "output_tokens": 12},
    }


REPLY = {"jev": jev_reply, "luna": luna_reply}


def attempt(study, entry, reply, **more):
    """With a score that is plainly false, which an import must not read."""
    return {
        "eval_id": entry["eval_id"],
        "request_hash": entry["request_hash"],
        "manifest_hash": manifest_hash(study),
        "attempt": 1,
        **dict.fromkeys(
            ["recorded_at"] if study in ("order", "repeat") else ["started_at", "finished_at"], AT
        ),
        "latency_ms": 200.0,
        "raw_response": reply,
        "status": "success",
        "score": {"prediction": "none", "correct": False},
    } | more


def with_a_retry(rows, **failure):
    return [
        rows[0] | {"raw_response": None, "status": "error"} | failure,
        rows[0] | {"attempt": 2},
        *rows[1:],
    ]


def _pilot_plan():
    """Each evaluation's entry, Jev's request and reply, and Luna's answer."""

    def planned(case, task, stage, condition, gold, request, **more):
        asked = request["questions"]["answer"]
        return {
            "eval_id": f"{case}__{condition}",
            "case_id": case,
            "stage": stage,
            "task": task,
            "kind": asked["type"],
            "condition": condition,
            "gold": gold,
            "category": None,
            "pair_id": None,
            "request_hash": digest(request),
            "instructions": asked["instructions"],
            "option_ids": list(asked.get("criteria", ())),
        } | more

    for task, stage, count in (
        ("development_choice", 0, 6),
        ("development_noul", 0, 6),
        ("medical_text", 3, 40),
    ):
        for i, condition in ((i, condition) for i in range(count) for condition in CONDITIONS):
            labels = [] if task == "development_noul" else [f"this{i % 5}", f"that{i % 5}", "unknown"]
            request = jev_request(
                {"text": f"{task} {i} {condition}"}, "Which?", dict.fromkeys(labels, "text")
            )
            gold, pair = (
                labels[i % 2] if labels else "1",
                {"category": f"kind{i % 5}", "pair_id": f"pair{i // 2}"},
            )
            entry = planned(f"{task}-{i}", task, stage, condition, gold, request, **(pair if stage else {}))
            missed = (stage, i, condition) == (3, 0, "en_en")
            yield entry, request, jev_reply(labels, gold, gold), "unknown" if missed else gold
    for row in per_item():
        case, task, condition, gold = row["case_id"], row["task"], row["condition"], row["gold"]
        state, options = seen(case, condition[:2])
        request = jev_request(state, wording(task, condition), options)
        figures = float(row["jev_p_gold"]), float(row["jev_rank_confidence"]), int(row["jev_input_tokens"])
        reply = jev_reply(options, gold, row["jev_prediction"], *figures)
        entry = planned(case, task, 1 + (task == "kormed"), condition, gold, request)
        yield entry, request, reply, row["luna_prediction"]


def _pilot_and_luna():
    plan = list(_pilot_plan())
    for task in ("belebele", "pawsx", "kormed", "medical_text"):
        for entry, request, *answers in [
            p for p in plan if (p[0]["task"], p[0]["condition"]) == (task, "ko_ko")
        ][:5]:
            for name in ("repeat1", "repeat2", "variant1", "variant2"):
                sent = varied(request, int(name[-1])) if name.startswith("variant") else request
                again = {"eval_id": f"{entry['eval_id']}__{name}", "stage": 4, "variant": name}
                labels = list(sent["questions"]["answer"].get("criteria", ()))
                plan.append(
                    (entry | again | {"request_hash": digest(sent), "option_ids": labels}, sent, *answers)
                )
    # The adjudicated attempt is the real one, so that its real hash is checked.
    original, amended = (
        [
            next(
                row
                for row in map(json.loads, sample(file).splitlines())
                if row["eval_id"] == entry["eval_id"]
            )
            if entry["eval_id"] == "kormed-2022-1-18__ko_ko"
            else attempt("pilot", entry, reply)
            for entry, _, reply, _ in plan
        ]
        for file in ("original-attempts.jsonl", "responses.jsonl")
    )
    lost = {"error_type": "ConnectionError", "budget_charge_usd": 0.0001}
    index = [
        {key: entry[key] for key in ("eval_id", "case_id", "stage", "task", "condition", "kind", "gold")}
        | {"source_request_hash": entry["request_hash"], "request_hash": digest(luna_request(request))}
        for entry, request, _, _ in plan
    ]
    luna = [
        attempt("luna", own, luna_reply(entry["option_ids"], entry["gold"], answer))
        for own, (entry, _, _, answer) in zip(index, plan, strict=True)
    ]
    undrawn = sorted(kormed().keys() - {entry["case_id"] for entry, *_ in plan})[:176]
    screened = [{"task": "kormed", "id": case[7:], "reason": "media_screen"} for case in undrawn]
    return {
        **{
            name: sample(name)
            for name in ("experiment-lock.json", "adjudications.json", "medical-input-review.json")
        },
        "evaluation-index.json": document([entry for entry, *_ in plan]),
        "exclusions.json": document([{"task": "pawsx", "id": "120", "reason": "gold_mismatch"}, *screened]),
        "original-attempts.jsonl": lines(with_a_retry(original, **lost)),
        "responses.jsonl": lines(with_a_retry(amended, **lost)),
        "luna-none-v1/experiment-lock.json": document(
            {"sha256": manifest_hash("luna"), "evaluation_index": index}
        ),
        "luna-none-v1/responses.jsonl": lines(with_a_retry(luna, http_status=503)[::-1]),
    }


def medqa_cases():
    return re.findall(r"medqa-us-test-\d+", (STUDIES / "korean-medqa-fresh/study.yaml").read_text("utf-8"))


def _medqa():
    source = json.loads(sample("medqa-english-v3/source-manifest-index.json")) | {"evaluations": []}
    index = json.loads(sample("medqa-english-v3/request-manifest-index.json")) | {"requests": []}
    neither = [c for c in medqa_cases() if int(c[-4:]) not in MEDQA_ONLY["jev"] + MEDQA_ONLY["luna"]][:9]
    rows = []
    for case in medqa_cases():
        (state, options), gold = seen(case, "en"), medqa()[case]["answer_idx"]
        request = jev_request(state, MEDQA_WORDING, options)
        entry = {"eval_id": f"{case}__en_en", "case_id": case, "kind": "choice", "gold": gold}
        placed = {"stage": 0, "task": "medqa", "condition": "en_en", "request_hash": digest(request)}
        source["evaluations"].append(entry | placed)
        for judge, other, sent in (("jev", "luna", request), ("luna", "jev", luna_request(request))):
            own = entry | {
                "eval_id": f"{judge}__{case}__en_en",
                "provider": judge,
                "request_hash": digest(sent),
            }
            wrong = case in neither or int(case[-4:]) in MEDQA_ONLY[other]
            index["requests"].append(own)
            rows.append(
                attempt(
                    "medqa", own, REPLY[judge](options, gold, min({*options} - {gold}) if wrong else gold)
                )
            )
    review = json.loads(sample("medical-input-review.json")) | {"manifest_hash": source["sha256"]}
    return {
        "medqa-english-v3/source-manifest-index.json": document(source),
        "medqa-english-v3/request-manifest-index.json": document(index),
        "medqa-english-v3/input-review.json": document(review),
        "medqa-english-v3/responses.jsonl": lines(rows),
    }


def _order_and_repeat():
    order, repeat = (
        json.loads(sample(f"order-{name}-v1/manifest.json")) for name in ("sensitivity", "repeat")
    )
    order["evaluations"], repeat["evaluations"], rows, repeats = [], [], [], []
    golds = dict(sorted((row["case_id"], row["gold"]) for row in per_item() if row["task"] == "pawsx"))
    for i, (case, gold) in enumerate(golds.items()):
        answer = {True: gold, False: str(1 - int(gold))}
        for condition in ("en_en", "ko_ko"):
            original = jev_request(seen(case, condition[:2])[0], wording("pawsx", condition), {})
            for orientation, request in (("original", original), ("reversed", varied(original, 0))):
                for judge, sent in (("jev", request), ("luna", luna_request(request))):
                    before, gained, lost = ORDER[judge, condition]
                    right = i < before if orientation == "original" else lost <= i < before + gained
                    key, tail = f"{case}__{condition}__{orientation}__{judge}", {"request": sent}
                    tail["request_hash"], about = (
                        digest(sent),
                        {"task": "pawsx", "kind": "noul", "gold": gold},
                    )
                    entry = {
                        "eval_id": key,
                        "case_id": case,
                        "condition": condition,
                        "orientation": orientation,
                        "role": judge,
                        **about,
                        "source_eval_id": f"{case}__{condition}",
                        "source_request_hash": digest(original),
                        **tail,
                    }
                    order["evaluations"].append(entry)
                    rows.append(attempt("order", entry, REPLY[judge]([], gold, answer[right])))
                    if (orientation, judge) == ("original", "jev"):
                        again = {
                            "eval_id": f"{key}__repeat",
                            "source_eval_id": key,
                            "case_id": case,
                            "condition": condition,
                            "role": judge,
                            "orientation": orientation,
                            **about,
                            **tail,
                        }
                        repeat["evaluations"].append(again)
                        flipped = i < (2 if condition == "en_en" else 1)
                        repeats.append(
                            attempt("repeat", again, jev_reply([], gold, answer[right != flipped]))
                        )
    repeat["evaluations"].sort(key=lambda entry: entry["eval_id"])
    rows = with_a_retry(rows, error="a client bug")
    del rows[0]["attempt"]
    return {
        "order-sensitivity-v1/manifest.json": document(order, "\r\n"),
        "order-sensitivity-v1/responses.jsonl": lines(rows),
        "order-repeat-v1/manifest.json": document(repeat, "\r\n"),
        "order-repeat-v1/responses.jsonl": lines(repeats),
    }


@cache
def full_size():
    files = _pilot_and_luna() | _medqa() | _order_and_repeat()
    return {f"results/{name}": data for name, data in files.items()}
