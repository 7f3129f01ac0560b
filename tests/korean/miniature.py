"""All five experiments in miniature: model-authored data sets, and made-up files in upstream's layouts.

Nothing here comes from outside the repository. Requests are built here, and not by the product.
"""

from dataclasses import dataclass
from functools import cache

from korean.sources import KORMED_FILE, digest, jev_request, lines, parquet
from korean.upstream import (
    AT,
    MEDQA_WORDING,
    REPLY,
    attempt,
    document,
    luna_request,
    manifest_hash,
    varied,
    with_a_retry,
)

LINK = "https://example.org/lighthouse"
READING = {
    "en": ("The lighthouse is red.", "What colour is it?", ["Blue", "Red", "Green", "White"]),
    "ko": ("등대는 빨갛다.", "무슨 색인가?", ["파랑", "빨강", "초록", "하양"]),
}
PAIRS = {
    "en": [("Ann met Bo.", "Bo met Ann."), ("Ann paid Bo.", "Bo paid Ann."), ("It rained.", "It snowed.")],
    "ko": [
        ("앤이 보를 만났다.", "보가 앤을 만났다."),
        ("앤이 보에게 냈다.", "보가 앤에게 냈다."),
        ("비.", "눈."),
    ],
}
PAIR_LABELS = [1, 0, 0]
EXAM = ("어느 것이 뼈인가?", ["간", "폐", "넙다리뼈", "위", "심장"])
MEDQA = [
    {"question": "Which organ pumps blood?", "options": {"A": "Heart", "B": "Skin"}, "answer_idx": "A"},
    {"question": "Which organ makes bile?", "options": {"A": "Lung", "B": "Liver"}, "answer_idx": "B"},
]
ADJUDICATED = "kormed-2022-1-1__ko_ko"


def public_files():
    """The data sets, under the paths that the shipped studies pin."""
    files = {"phrases_no_exclude_test.jsonl": lines(MEDQA)}
    for language, name in (("en", "eng_Latn"), ("ko", "kor_Hang")):
        passage, question, answers = READING[language]
        row = {"link": LINK, "question_number": 1, "flores_passage": passage, "question": question}
        row |= {f"mc_answer{number}": answer for number, answer in enumerate(answers, 1)}
        files[f"data/{name}.jsonl"] = lines([row | {"correct_answer_num": "2"}])
        pairs = [
            {"id": i, "sentence1": first, "sentence2": second, "label": PAIR_LABELS[i]}
            for i, (first, second) in enumerate(PAIRS[language])
        ]
        files[f"{language}/test-00000-of-00001.parquet"] = parquet(pairs)
    question, options = EXAM
    exam = {"year": 2022, "period": 1, "q_number": 1, "question": question, "answer": 3}
    files[KORMED_FILE] = parquet([exam | dict(zip("ABCDE", options, strict=True))])
    return files


@dataclass
class Planned:
    """One evaluation as upstream planned it for Jev."""

    case: str
    task: str
    stage: int
    condition: str
    gold: str
    request: dict
    variant: str = ""

    @property
    def asked(self):
        return self.request["questions"]["answer"]

    @property
    def labels(self):
        return list(self.asked.get("criteria", ()))

    def request_for(self, judge):
        return self.request if judge == "jev" else luna_request(self.request)

    def entry(self, judge="jev"):
        """The fields that every index has."""
        return {
            "eval_id": "__".join(filter(None, [self.case, self.condition, self.variant])),
            "case_id": self.case,
            "task": self.task,
            "condition": self.condition,
            "kind": self.asked["type"],
            "gold": self.gold,
            "request_hash": digest(self.request_for(judge)),
        }

    def reply(self, judge, right=True):
        wrong = min(set(self.labels or "01") - {self.gold})
        return REPLY[judge](self.labels, self.gold, self.gold if right else wrong)


def numbered(options):
    return {str(number): text for number, text in enumerate(options, 1)}


def pair(number, condition):
    first, second = PAIRS[condition[:2]][number]
    request = jev_request({"sentence1": first, "sentence2": second}, f"Same meaning? ({condition})", {})
    return Planned(f"pawsx-{number}", "pawsx", 1, condition, str(PAIR_LABELS[number]), request)


def pilot_plan():
    """A case of each kind of task, then a repeat of the exam question and a variant of it and of a pair."""
    note = jev_request({"text": "No fever."}, "Fever?", {"absent": "Not there", "present": "There"})
    plan = [
        Planned("dev-0", "development_noul", 0, "en_en", "1", jev_request({"text": "Hi."}, "Greeting?", {})),
        Planned("note-0", "medical_text", 3, "en_en", "absent", note),
    ]
    for condition in ("en_en", "ko_ko"):
        passage, question, answers = READING[condition[:2]]
        state = {"passage": passage, "question": question}
        request = jev_request(state, f"Read and choose. ({condition})", numbered(answers))
        case = f"belebele-{digest([LINK, '1'])[:16]}"
        plan += [
            Planned(case, "belebele", 1, condition, "2", request),
            pair(0, condition),
            pair(1, condition),
        ]
    question, options = EXAM
    exam = jev_request({"question": question}, "고르세요.", numbered(options))
    return [
        *plan,
        Planned("kormed-2022-1-1", "kormed", 2, "ko_ko", "3", exam),
        Planned("kormed-2022-1-1", "kormed", 4, "ko_ko", "3", exam, "repeat1"),
        Planned("kormed-2022-1-1", "kormed", 4, "ko_ko", "3", varied(exam, 2), "variant2"),
        Planned("pawsx-0", "pawsx", 4, "ko_ko", "1", varied(pair(0, "ko_ko").request, 1), "variant1"),
    ]


def review(approved_hash):
    return {
        "manifest_hash": approved_hash,
        "all_selected_text_complete": True,
        "reviewer": "a test",
        "reviewed_at": AT,
    }


def pilot_and_luna():
    """Jev is wrong about the second pair in Korean, and Luna about the reading question in both languages."""
    index, attempts, luna_index, luna_attempts = [], [], [], []
    for planned in pilot_plan():
        entry = planned.entry() | {"stage": planned.stage, "variant": planned.variant}
        index.append(entry | {"instructions": planned.asked["instructions"], "option_ids": planned.labels})
        attempts.append(attempt("pilot", entry, planned.reply("jev", entry["eval_id"] != "pawsx-1__ko_ko")))
        luna_entry = planned.entry("luna") | {"source_request_hash": entry["request_hash"]}
        luna_index.append(luna_entry)
        luna_attempts.append(attempt("luna", luna_entry, planned.reply("luna", planned.task != "belebele")))
    adjudicated = next(row for row in attempts if row["eval_id"] == ADJUDICATED)
    ruling = {"eval_id": ADJUDICATED, "attempt": 1, "original_record_hash": digest(adjudicated)}
    attempts = with_a_retry(attempts, error_type="ConnectionError", budget_charge_usd=0.0001)
    amended = [row | {"budget_charge_usd": 0.00002} if row is adjudicated else row for row in attempts]
    luna_lock = {"sha256": manifest_hash("luna"), "evaluation_index": luna_index}
    return {
        "experiment-lock.json": document({"manifest_hash": manifest_hash("pilot")}),
        "evaluation-index.json": document(index),
        "original-attempts.jsonl": lines(attempts),
        "responses.jsonl": lines(amended),
        "adjudications.json": document([ruling | {"created_at": AT, "reason": "rounding"}]),
        "medical-input-review.json": document(review(manifest_hash("pilot"))),
        "exclusions.json": document([{"task": "pawsx", "id": "2", "reason": "too_easy: weather"}]),
        "luna-none-v1/experiment-lock.json": document(luna_lock),
        "luna-none-v1/responses.jsonl": lines(with_a_retry(luna_attempts, http_status=503)[::-1]),
    }


def medqa():
    """Luna is wrong about the second question."""
    source = {"sha256": "5" * 64, "evaluations": []}
    index = {"sha256": manifest_hash("medqa"), "source_manifest_hash": source["sha256"], "requests": []}
    attempts = []
    for number, row in enumerate(MEDQA):
        request = jev_request({"question": row["question"]}, MEDQA_WORDING, row["options"])
        planned = Planned(f"medqa-us-test-{number:04d}", "medqa", 0, "en_en", row["answer_idx"], request)
        source["evaluations"].append(planned.entry())
        for judge in ("jev", "luna"):
            entry = planned.entry(judge) | {"eval_id": f"{judge}__{planned.case}__en_en", "provider": judge}
            index["requests"].append(entry)
            attempts.append(attempt("medqa", entry, planned.reply(judge, (judge, number) != ("luna", 1))))
    return {
        "medqa-english-v3/source-manifest-index.json": document(source),
        "medqa-english-v3/request-manifest-index.json": document(index),
        "medqa-english-v3/input-review.json": document(review(source["sha256"])),
        "medqa-english-v3/responses.jsonl": lines(attempts),
    }


def order_and_repeat():
    """Reversing the second pair in English turns Jev wrong. In the control, so does asking again about the first."""
    order = {"sha256": manifest_hash("order"), "evaluations": []}
    repeat = {"sha256": manifest_hash("repeat"), "source_manifest_hash": order["sha256"], "evaluations": []}
    attempts, repeats = [], []
    for number, condition in ((0, "en_en"), (1, "en_en"), (0, "ko_ko"), (1, "ko_ko")):
        for orientation in ("original", "reversed"):
            planned = pair(number, condition)
            if orientation == "reversed":
                planned.request = varied(planned.request, 0)
            for judge in ("jev", "luna"):
                key = f"{planned.case}__{condition}__{orientation}__{judge}"
                entry = planned.entry(judge) | {"eval_id": key, "role": judge, "orientation": orientation}
                entry["request"] = planned.request_for(judge)
                order["evaluations"].append(entry)
                attempts.append(
                    attempt("order", entry, planned.reply(judge, key != "pawsx-1__en_en__reversed__jev"))
                )
                if (orientation, judge) == ("original", "jev"):
                    again = entry | {"eval_id": f"{key}__repeat", "source_eval_id": key}
                    repeat["evaluations"].append(again)
                    repeats.append(
                        attempt("repeat", again, planned.reply(judge, (number, condition) != (0, "en_en")))
                    )
    return {
        "order-sensitivity-v1/manifest.json": document(order, "\r\n"),
        "order-sensitivity-v1/responses.jsonl": lines(attempts),
        "order-repeat-v1/manifest.json": document(repeat, "\r\n"),
        "order-repeat-v1/responses.jsonl": lines(repeats),
    }


@cache
def miniature():
    """Every file that the five restored studies download, by its path."""
    results = pilot_and_luna() | medqa() | order_and_repeat()
    return public_files() | {f"results/{name}": data for name, data in results.items()}
