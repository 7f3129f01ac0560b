import json
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode
from judgetrial.inputs.tables.read import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, name, **options):
        path = tmp_path / "cached"
        if isinstance(content, str):
            path.write_bytes(content.encode())
        else:
            pq.write_table(content, path)
        return read_table(path, name, **options)

    return read


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "text",
    [
        '[{"id": "010"}, {"id": 2}]',
        '\ufeff{"id": "010"}\r\n\r\n{" ID": 2}',
        '{\n"id": "010"\n}\n{\n"id": 2\n}\n',
        '{\n"tags": ["x"], "cases": [{"id": "010"}, {"id": 2}]}',
    ],
)
def test_json_layouts_give_the_same_rows(read, text, name):
    assert read(text, name).rows == [{"id": "010"}, {"id": 2}]


def test_values_keep_their_types_and_gaps_are_none(read):
    table = read('{"a": 123456789012345678901234567890, "b": [NaN, true]}\n\n{"c": "x\u2028y"}', "a.jsonl")
    assert encode(table.rows).decode() == (
        '[{"a":123456789012345678901234567890,"b":[null,true],"c":null},{"a":null,"b":null,"c":"x\u2028y"}]'
    )
    assert list(table.places) == ["line 1", "line 3"]


def test_keys_that_one_record_tells_apart_stay_apart(read):
    assert read('[{"a": 1, "A": 2}, {"A": 3}]', "a.json").rows == [{"a": 1, "A": 2}, {"a": None, "A": 3}]


def test_wanted_columns_choose_among_lists(read):
    text = '{"authors": [{"name": "x"}], "cases": [{"id": 1}]}'
    assert read(text, "a.json", wanted=["id"]).rows == [{"id": 1}]
    with pytest.raises(UserError, match="several lists"):
        read(text, "a.json")


def test_all_bad_lines_are_reported_together(read):
    faults = {
        '{"a": {"b": 1, "b": 2}}': "the key 'b' appears twice",
        '{"a": 1, "a ": 2}': "the key 'a' appears twice",
        '{"a": ': "not valid JSON",
        "7": "is not an object",
        '{"a": 1e999}': "'1e999' is not a finite",
        '{"a": "\\ud800"}': "holds half of a surrogate",
        '{"a": ' + "9" * 5000 + "}": "holds a number with too many digits",
        '{"a": ' + "[" * 40 + "]" * 40 + "}": "is nested more than 32",
        '{"a": ' + "[" * 100_000: "is nested more than 32",
    }
    with pytest.raises(UserError) as refusal:
        read("\n".join(faults), "a.jsonl")
    for number, fault in enumerate(faults.values(), 1):
        assert f"line {number}: {fault}" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},\n]', "line 2: not valid JSON"),
        ('[{"a": 1}, {"a": 1, "a": 2}]', "item 2: the key"),
        ('{"a": 1}', "expected a list"),
        pytest.param("[" * 100_000, "nested", id="deep"),
    ],
)
def test_bad_json_document_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text, "a.json")


def test_parquet_values_become_json_values(read):
    row = {"id ": "010", "n": 2**62, "p": [float("nan")], "on": {"d": date(2024, 1, 2)}, "x": Decimal("1.10")}
    assert read(pa.Table.from_pylist([row]), "a.parquet").rows == [
        {"id": "010", "n": 2**62, "p": [None], "on": {"d": "2024-01-02"}, "x": "1.10"}
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\n1\n", "not a readable Parquet"),
        (pa.table({"image": [b"\xff"]}), "row 1, column 'image': holds binary"),
        (pa.table({"a": [json.loads("[" * 40 + "1" + "]" * 40)]}), "row 1: is nested more than 32"),
        (pa.table([[1], [2]], names=["a", "a"]), "two columns are named 'a'"),
    ],
)
def test_bad_parquet_is_refused(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content, "a.parquet")


def test_parquet_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    with pytest.raises(UserError, match="unpacks to more"):
        read(pa.table({"text": ["x" * 1000] * 1000}), "a.parquet")
