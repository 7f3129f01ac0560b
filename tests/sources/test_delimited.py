import csv
import io
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgetrial.common.errors import UserError
from judgetrial.inputs.tables.read import Table, read_table

SHARED = Path(__file__).parents[3] / "shared"
WANTED = ("id", "text", "gold")
CLEAN = [{"id": "010", "text": "a, b", "gold": "NA"}, {"id": "1e5", "text": "안녕", "gold": "null"}]
BODY = '010,"a, b",NA\n1e5,안녕,null\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="cases.csv", **options):
        path = tmp_path / "cached"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, name, **options)

    return read


SAVED = {
    "plain": "id,text,gold\n" + BODY,
    "mark and semicolons": "\ufeffid;text;gold\r\n010;a, b;NA\r\n1e5;안녕;null\r\n",
    "tabs": "id\ttext\tgold\n010\ta, b\tNA\n1e5\t안녕\tnull",
    "pipes and CR": "id|text|gold\r010|a, b|NA\r1e5|안녕|null\r",
    "sep line": "sep=;\nid;text;gold\n010;a, b;NA\n1e5;안녕;null\n",
    "utf-16": ("id,text,gold\n" + BODY).encode("utf-16"),
    "titles": "Cases\nSaved,today\n\nid,text,gold\n" + BODY,
    "padded title": "Cases,,\n,,\nid,text,gold\n" + BODY + ",,\n  \n",
    "title with a comma": "Cases, May\nid;text;gold\n010;a, b;NA\n1e5;안녕;null\n",
    "title with quotes": 'Export "May"\n"id"\t"text"\t"gold"\n010\t"a, b"\tNA\n1e5\t안녕\tnull\n',
    "empty columns": 'id,text,gold,,\n010,"a, b",NA,,\n1e5,안녕,null,,\n',
    "separator ends rows": 'id,text,gold\n010,"a, b",NA,\n1e5,안녕,null,\n',
    "index": ',id,text,gold\n0,010,"a, b",NA\n1,1e5,안녕,null\n',
    "padded header": " id , text , gold \n" + BODY,
    "spaces": 'id, text, gold\n010, "a, b", NA\n1e5, 안녕, null\n',
    "spaces except before quotes": 'id, text, gold\n010,"a, b", NA\n1e5, 안녕, null\n',
}


@pytest.mark.parametrize("wanted", [WANTED, ("text", "absent"), ()])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_rows(read, way, wanted):
    table = read(SAVED[way], "CASES.CSV", wanted=wanted)
    assert (table.columns, table.rows) == (list(WANTED), CLEAN)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_break_in_a_cell_is_the_same_under_any_ending(read, ending):
    table = read('id,text\n1,"a\n\nb\u2028c"\n\n2,d\n'.replace("\n", ending))
    assert [row["text"] for row in table.rows] == ["a\n\nb\u2028c", "d"]
    assert list(table.places) == ["row 2", "row 4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text,id\n1,a,2\n", "row 1: 2 columns are named 'id'"),
        ("id,text,gold\n1,a\n2,b,c\n3,d,e,f\n", r"(?s)row 2: has 2 cells.*row 4: has 4 cells"),
        ("id,text,gold\n1,a,b,\n2,c,\n", "row 2: has 4 cells"),
        ("id,text\n1,a, b\n2,c, d\n", "row 2: has 3 cells"),
        ('id,text\n1,"open\n2,b\n3,c\n', "row 2: a quote is never closed"),
        ('id,text\n1,"open\n2,"b"\n', "row 2: a quote is never closed"),
        ('id,text\n1,"Hi" she said\n', "(?s)row 2: text follows a closing quote.*quoting: false"),
        ("id,text\n1,a\nid,text\n2,b\n", "row 3: repeats the header"),
        ("id,text,n\n1,a,2\n2,b,3\nTotal,,5\n", "row 4: looks like a total"),
        ("a,b;c\n1,2;3\n", 'delimiter: ";"'),
        ("id,text\n1,a\0\n", "line 2: holds a NUL"),
        ("id,text\n1,안녕\n".encode("cp949"), "line 2.*encoding: cp949"),
        (b"PK\x03\x04\x14\x00", "format: excel"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "format: excel"),
        ("\n \n", "empty"),
        (",,\n,,\n", "empty"),
    ],
)
def test_refusal_names_the_place_and_the_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "row"),
    [
        ("a,b\n1,안녕\n".encode("cp949"), {"encoding": "cp949"}, {"a": "1", "b": "안녕"}),
        ("a,b;c\n1,2;3\n", {"delimiter": ";"}, {"a,b": "1,2", "c": "3"}),
        ("a,b;c\n1,2;3\n", {"wanted": ["C"]}, {"a,b": "1,2", "c": "3"}),
        ("x,y\n\na,b\n1,2\n", {"header_row": 3}, {"a": "1", "b": "2"}),
        ("x,y\n\na,b\n1,2\n", {"wanted": ["a", "b"]}, {"a": "1", "b": "2"}),
        ('a,b\n1,"Hi" there\n', {"quoting": False}, {"a": "1", "b": '"Hi" there'}),
        ("a,b\n1,2\n", {"name": "download", "format": "csv"}, {"a": "1", "b": "2"}),
    ],
)
def test_a_setting_settles_it(read, content, options, row):
    assert read(content, **options).rows == [row]


@pytest.mark.parametrize(
    "options", [{"encoding": "korean-ish"}, {"delimiter": ";;"}, {"header_row": 9}, {"format": "xml"}]
)
def test_bad_setting_is_named(read, options):
    with pytest.raises(UserError, match=next(iter(options))):
        read("a,b\n1,2\n", **options)


def test_cell_that_spells_a_wanted_column_is_not_a_header(read):
    assert len(read("key,kind\n1,image\n2,text\n3,image\n", wanted=["text"]).rows) == 3


def test_single_column_keeps_other_separators_as_text(read):
    assert read("text\none\ntwo; three\nfour\n").rows[1] == {"text": "two; three"}


def test_unnamed_column_with_its_own_content_is_kept(read):
    assert read(",text\nq7,a\n").rows == [{"column A": "q7", "text": "a"}]


def test_padding_and_length_of_text_survive(read):
    text = "  x," * 100_000
    assert read(f'id,text\n1,"{text}"\n2, b \n').rows == [
        {"id": "1", "text": text},
        {"id": "2", "text": " b "},
    ]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (['"Angel" is a song', '"Hi"'], ['"Angel" is a song', '"Hi"']),
        (['"never closed', "b"], ['"never closed', "b"]),
        (['5" disk', '"Hi"'], ['5" disk', '"Hi"']),
        (['"say ""hi"""', '"a\tb\nc"'], ['say "hi"', "a\tb\nc"]),
        (['"a, b"', "c"], ["a, b", "c"]),
    ],
)
def test_tsv_quotes_are_text_or_syntax_as_the_file_shows(read, cells, texts):
    table = read("id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells), "a.tsv")
    assert [row["text"] for row in table.rows] == texts


@pytest.mark.parametrize("body", ['1\t"Hi"\n', '1\t"open\n2\tshut"\n', '1\t"a, b"\n2\t"open\n'])
def test_tsv_that_reads_two_ways_asks_for_the_setting(read, body):
    with pytest.raises(UserError, match="quoting: false"):
        read("id\ttext\n" + body, "a.tsv")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_pawsx_keeps_its_bare_quotes(language):
    path = SHARED / "data" / "pawsx" / f"{language}_test_2k.tsv"
    if not path.exists():
        pytest.skip("PAWS-X is not beside the checkout")
    rows = ["\t".join(row.values()) for row in read_table(path, path.name).rows]
    assert len(rows) == 2000
    assert rows == path.read_text(encoding="utf-8").splitlines()[1:]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.text('a ,;\t|"\n', max_size=8), min_size=1, max_size=5), st.sampled_from(",;|"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, texts, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    path = tmp_path_factory.getbasetemp() / "round.csv"
    path.write_bytes(out.getvalue().encode())
    assert [row["text"] for row in read_table(path, path.name, wanted=WANTED).rows] == texts


def test_find_prefers_the_exact_header_and_refuses_to_guess():
    table = Table("a.csv", {"Gold": [], "GOLD": [], "\u1100\u1161": []}, [])
    assert (table.find("Gold"), table.find(" 가"), table.find("id")) == ("Gold", "\u1100\u1161", None)
    with pytest.raises(UserError, match="'Gold' or 'GOLD'"):
        table.find("gold")


def test_missing_column_names_file_setting_and_spelling():
    with pytest.raises(UserError, match=r"a\.csv: .*`cases\.id`.*Did you mean 'case_id'"):
        Table("a.csv", {"case_id": []}, []).column("caseid", "cases.id")


def test_one_more_tsv_row_never_changes_the_text_of_another(read):
    cells = ['"Yes, sir"', 'said "no" twice', '"Hi"', '"Hi" there', '"a ""b"""', '"a\tb"', '5" disk', "plain"]
    readings = {}
    for count in (1, 2, 3):
        for chosen in permutations(cells, count):
            with suppress(UserError):
                table = read("id\ttext\n" + "".join(f"1\t{cell}\n" for cell in chosen), "a.tsv")
                readings[chosen] = [row["text"] for row in table.rows]
    assert readings['"Yes, sir"',] == ["Yes, sir"]
    assert ('"Yes, sir"', 'said "no" twice') not in readings
    for chosen, texts in readings.items():
        assert texts[:-1] == readings.get(chosen[:-1], texts[:-1]), chosen


@pytest.mark.parametrize("last", ["average,1,", "sum,1,", "평균,1,"])
def test_a_last_record_that_starts_like_a_total_is_a_record(read, last):
    assert len(read(f"rating,n,note\ngood,2,a\npoor,5,b\n{last}\n").rows) == 3


@pytest.mark.parametrize("last", ["average,3.5,", "Sum,7,", "Total,1,"])
def test_a_setting_keeps_or_drops_what_looks_like_a_total(read, last):
    content = f"rating,n,note\ngood,2,a\npoor,5,b\n{last}\n"
    with pytest.raises(UserError, match=r"row 4: looks like a total.*`totals: false`"):
        read(content)
    assert [len(read(content, totals=totals).rows) for totals in (True, False)] == [2, 3]


@pytest.mark.parametrize(("separator", "text"), [(";", "a\tb"), ("|", "a, b"), ("|", "it's 'x', ok")])
def test_a_sign_that_every_cell_holds_is_not_the_separator(read, separator, text):
    table = read(f"id{separator}text\n" + f"1{separator}{text}\n" * 3)
    assert table.rows == [{"id": "1", "text": text}] * 3
