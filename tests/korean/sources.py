"""Stand-ins for the pinned public sources, and the shipped studies pointed at a loopback server."""

import csv
import hashlib
import io
import json
import re
import shutil
from collections import defaultdict
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from judgetrial.evidence.manifests import read_manifest
from judgetrial.importers.korean.importer import restore_study
from judgetrial.study.load import load_study
from support import CHECKOUT, shared

STUDIES = CHECKOUT / "resources/studies"
# The CSV export has `~` where the pinned Parquet file has a full-width tilde.
WIDE_TILDE = {"kormed-2022-2-45", "kormed-2022-1-60", "kormed-2023-3-3", "kormed-2023-4-64"}


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def digest(value):
    return hashlib.sha256(compact(value).encode()).hexdigest()


def read_csv(path, **dialect):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, **dialect))


def read_lines(data):
    return [json.loads(line) for line in data.splitlines()]


def lines(rows):
    return "".join(compact(row) + "\n" for row in rows).encode()


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), stream := io.BytesIO())
    return stream.getvalue()


def sample(path):
    return shared(f"data/korean-study/samples/results/{path}").read_bytes()


def jev_request(state, instructions, options):
    question = {"type": "choice" if options else "noul", "instructions": instructions}
    asked = question | ({"criteria": options} if options else {})
    return {"model": "jev-latest", "state": state, "questions": {"answer": asked}}


@cache
def per_item():
    return read_csv(STUDIES / "korean-figures/per-item.csv")


@cache
def pawsx(language):
    rows = read_csv(shared(f"data/pawsx/{language}_test_2k.tsv"), delimiter="\t", quoting=csv.QUOTE_NONE)
    return {f"pawsx-{row['id']}": row | {"id": int(row["id"]), "label": int(row["label"])} for row in rows}


@cache
def kormed(as_pinned=True):
    rows_by_case = {}
    for row in read_csv(shared("data/kormedmcqa/doctor_test.csv")):
        case = f"kormed-{row['year']}-{row['period']}-{row['q_number']}"
        tilde = "～" if as_pinned and case in WIDE_TILDE else "~"
        rows_by_case[case] = {
            **{key: int(row[key]) for key in ("year", "period", "q_number")},
            **{key: row[key].replace("~", tilde) for key in ("question", *"ABCDE")},
            "answer": "ABCDE".index(row["answer"]) + 1,
        }
    return rows_by_case


@cache
def medqa():
    rows = read_lines(shared("data/medqa/phrases_no_exclude_test.jsonl").read_bytes())
    return {f"medqa-us-test-{i:04d}": row for i, row in enumerate(rows)}


def _belebele_text(passage, question, answers):
    numbered = {f"mc_answer{i}": answer for i, answer in enumerate(answers, 1)}
    return {"flores_passage": passage, "question": question, **numbered}


def _belebele_case(row):
    options = {str(i): row[f"mc_answer{i}"] for i in range(1, 5)}
    return {"passage": row["flores_passage"], "question": row["question"]}, options


@cache
def belebele():
    """The English rows are real. The Korean text has no key, so any with the same answer stands beside each,
    except for the one that upstream's sample has a hash of."""
    known = json.loads(sample("evaluation-index.json"))[0]
    spare, english, korean = defaultdict(list), {}, {}
    for row in read_lines(shared("data/belebele/gaoyao_Korean.jsonl").read_bytes()):
        passage, question, choices = (part.partition("\n")[2] for part in row["prompt"].split("\n###\n")[1:])
        text = _belebele_text(passage, question, re.split(r"(?:^|\n)\([A-D]\) ", choices)[1:])
        state, options = _belebele_case(text)
        if digest(jev_request(state, known["instructions"], options)) == known["request_hash"]:
            korean[known["case_id"]] = text
        else:
            spare[str("ABCD".index(row["gt"]) + 1)].append(text)
    drawn = {row["case_id"] for row in per_item()}
    for passage in read_lines(shared("data/belebele/saeub_eng_Latn_by_passage.jsonl").read_bytes()):
        link = passage["metadata"]["extra"]["url"]
        ids = {number: f"belebele-{digest([link, str(number)])[:16]}" for number in (1, 2)}
        # A passage's only question may have the number 2.
        for number, item in enumerate(passage["items"], 1 + (len(passage["items"]) == 1 and ids[2] in drawn)):
            gold = str([answer["correct"] for answer in item["answers"]].index(True) + 1)
            key, case = {"link": link, "question_number": number, "correct_answer_num": gold}, ids[number]
            answers = [answer["text"] for answer in item["answers"]]
            english[case] = key | _belebele_text(passage["text"], item["question"], answers)
            korean[case] = key | (korean.get(case) or spare[gold].pop())
    return {"en": english, "ko": korean}


def seen(case, language):
    """A public case's state and options, as upstream sent them."""
    if case.startswith("belebele"):
        return _belebele_case(belebele()[language][case])
    if case.startswith("pawsx"):
        return {key: pawsx(language)[case][key] for key in ("sentence1", "sentence2")}, {}
    if case.startswith("kormed"):
        row = kormed()[case]
        return {"question": row["question"]}, {str(i): row[letter] for i, letter in enumerate("ABCDE", 1)}
    return {"question": medqa()[case]["question"]}, medqa()[case]["options"]


KORMED_FILE = "doctor/test-00000-of-00001-a16785256f5f42b8.parquet"


@cache
def public_files():
    return {
        "data/eng_Latn.jsonl": lines(belebele()["en"].values()),
        "data/kor_Hang.jsonl": lines(belebele()["ko"].values()),
        **{f"{x}/test-00000-of-00001.parquet": parquet(list(pawsx(x).values())) for x in ("en", "ko")},
        KORMED_FILE: parquet(list(kormed().values())),
        "phrases_no_exclude_test.jsonl": shared("data/medqa/phrases_no_exclude_test.jsonl").read_bytes(),
    }


def install(project, server, upstream=()):
    """Copy the studies, and serve them the full-size data sets and these files of upstream's."""
    serve(project, server, public_files() | dict(upstream))


def serve(project, server, files):
    """Copy the studies, with every address on the server and every pin that of the file served there.

    A file that is not served is dropped from its study.
    """
    server.files = dict(files)

    def repinned(match):
        role, indent, path, pinned = match[1] or "", match[2], match[3], match[4]
        if path not in server.files:
            return ""
        pin = f"{indent}sha256: {hashlib.sha256(server.files[path]).hexdigest()}\n" if pinned else ""
        return f"{role}{indent}url: {server.url}/files/{path}\n{pin}"

    for folder in [*STUDIES.glob("korean*"), STUDIES / "notes"]:
        copy = project.layout(folder.name).folder
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("evidence", ".run"), dirs_exist_ok=True)
        if (file := copy / "study.yaml").exists():
            address = r"( +\w+:\n)?( +)url: https://\S+/[0-9a-f]{40}/(\S+)\n( +sha256: \w+\n)?"
            text = re.sub(address, repinned, file.read_text(encoding="utf-8"))
            assert "https://" not in text
            file.write_text(text, encoding="utf-8")


def edit_rows(server, files, change):
    """Serve these JSON Lines files with `change` applied to their rows."""
    for file in files:
        change(rows := read_lines(server.files[file]))
        server.files[file] = lines(rows)


def restore(project, name, mirror=None):
    layout = project.layout(name)
    restore_study(load_study(layout), mirror)
    return read_manifest(layout.manifest, layout)


def edit(project, name, old, new, file="study.yaml"):
    path = project.layout(name).folder / file
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
