import pytest

from judgetrial.inputs.values import as_count, as_label, as_number, as_text, as_yes_no


def test_ids_stay_as_typed():
    values = [" 010 ", "NA", "7.0", 7.0, 0.5, True, None, 10**20]
    assert list(map(as_text, values)) == ["010", "NA", "7.0", "7", "0.5", "true", "", "1" + "0" * 20]


def test_yes_and_no_as_people_and_spreadsheets_spell_them():
    assert set(map(as_yes_no, ["Yes", " y", "TRUE", "1.0", "1,0", 1, 1.0, True, "예", "WAHR"])) == {"yes"}
    assert set(map(as_yes_no, ["NO", "0", "0.00", 0, False, "아니요", "FAUX", "ЛОЖЬ"])) == {"no"}


@pytest.mark.parametrize(
    ("value", "number"),
    [
        ("0,25", 0.25),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("7.3 %", 0.073),
        ("-$ 0.02", -0.02),
        ("0,02 €", 0.02),
        ("−1,5E-3", -0.0015),
        ("０．２５", 0.25),
        (3, 3),
    ],
)
def test_numbers_as_formatted(value, number):
    assert as_number(value) == number


def test_counts_take_any_thousands_separator():
    assert set(map(as_count, ["1200", "1,200", "1.200", "1 200", "1'200", "1200.0", "1,200.00", 1200.0])) == {
        1200
    }


def test_empty_is_none():
    assert [as_yes_no(" "), as_number(""), as_count(None), as_label("", ["a"])] == [None] * 4


@pytest.mark.parametrize(
    ("convert", "values"),
    [
        (as_text, [[1], {}]),
        (as_yes_no, ["maybe", "2", "10", "NA", 0.5, "1,000"]),
        (as_number, ["1,234", "nan", "inf", "1e999", "1e999%", 10**400, "1_0", "1,2,3", "1 2", "%", True]),
        (as_count, ["-1", "1.5", 1.234, "12.000", "100%", True]),
    ],
)
def test_ambiguous_or_foreign_values_are_refused(convert, values):
    for value in values:
        with pytest.raises(ValueError, match=r" is |could be"):
            convert(value)


@pytest.mark.parametrize(
    ("value", "labels", "label"),
    [
        (" RED", ["red", "blue"], "red"),
        ("a", ["A", "a"], "a"),
        ("\u1100\u1161", ["가"], "가"),
        ("2.0", ["1", "2"], "2"),
        (2, ["1.0", "2.0"], "2.0"),
        ("10.0", ["1", "10"], "10"),
        (True, ["True", "False"], "True"),
    ],
)
def test_label_is_found_by_spelling(value, labels, label):
    assert as_label(value, labels) == label


@pytest.mark.parametrize(
    ("value", "labels"), [("2", ["red", "blue"]), ("10", ["010"]), ("100000", ["1e5"]), ("ab", ["Ab", "AB"])]
)
def test_label_is_never_guessed(value, labels):
    with pytest.raises(ValueError, match=r"not one of|could be"):
        as_label(value, labels)


@pytest.mark.parametrize("cell", ["Billing.", "ｂｉｌｌｉｎｇ"])
def test_a_label_may_end_in_a_full_stop_or_be_typed_full_width(cell):
    assert as_label(cell, ["billing", "shipping"]) == "billing"
