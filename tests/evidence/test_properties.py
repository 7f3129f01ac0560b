"""What must hold for any entries, prices and names."""

import hashlib
import json
import re
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from judgetrial.common.answers import Usage
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import digest
from judgetrial.common.layout import Layout
from judgetrial.common.records import evaluation_id
from judgetrial.evidence import journal
from judgetrial.evidence.costs import token_cost, worst_cost
from judgetrial.evidence.entries import JOURNAL_FORMAT, Outcome, stamp
from judgetrial.settings.judges import Price

BODIES = st.lists(st.binary(max_size=30) | st.text(max_size=30).map(str.encode), min_size=1, max_size=5)


@contextmanager
def journaled(bodies):
    """A journal file of these replies, and a function that reads them back."""
    outcomes = [Outcome(*stamp(), "e", number) for number in range(len(bodies))]
    for outcome, body in zip(outcomes, bodies, strict=True):
        outcome.keep(body)
    # No power is cut here, and the syncs would take most of the time.
    with TemporaryDirectory() as root, patch("os.fsync"), patch("os.fdatasync", create=True):
        layout = Layout("s", Path(root))
        journal.write_file(layout, "jev", "0", outcomes)
        [path] = journal.segments(layout, "jev", "0")
        yield layout, path, lambda: [entry.content() for entry, _ in journal.read(layout, path)]


@given(BODIES)
def test_any_bytes_come_back_from_a_journal_of_plain_json_lines(bodies):
    with journaled(bodies) as (_, path, read):
        assert read() == bodies
        assert [json.loads(line)["format"] for line in path.read_bytes().splitlines()] == [
            JOURNAL_FORMAT
        ] * len(bodies)


@given(BODIES, st.data())
def test_any_changed_byte_is_noticed(bodies, data):
    with journaled(bodies) as (_, path, read):
        changed = bytearray(path.read_bytes())
        changed[data.draw(st.integers(0, len(changed) - 1))] ^= data.draw(st.integers(1, 255))
        path.write_bytes(changed)
        with pytest.raises(UserError):
            read()


@given(BODIES, st.data())
def test_any_cut_is_noticed_if_it_was_durable_and_else_keeps_the_whole_lines(bodies, data):
    with journaled(bodies) as (layout, path, read):
        kept = path.read_bytes()[: data.draw(st.integers(0, path.stat().st_size - 1))]
        path.write_bytes(kept)
        with pytest.raises(UserError, match="truncated"):
            read()
        (layout.heads / "jev" / path.name).write_bytes(b"")
        assert read() == bodies[: kept.count(b"\n")]


def test_a_journal_of_a_later_format_asks_for_an_upgrade(tmp_path):
    layout = Layout("s", tmp_path)
    journal.write_file(layout, "jev", "0", [Outcome(JOURNAL_FORMAT + 1, "", "e", 1)])
    with pytest.raises(UserError, match="Upgrade"):
        list(journal.read(layout, *journal.segments(layout, "jev", "0")))


RATE, TOKENS = st.floats(0, 100), st.integers(0, 500_000)
LONG = st.fixed_dictionaries(
    {"above": st.integers(1, 10**6), "input": st.floats(0.1, 4), "output": st.floats(0.1, 4)}
)
PRICES = st.builds(
    Price,
    input=RATE,
    cached=st.none() | RATE,
    cache_write=st.none() | RATE,
    output=RATE,
    long=st.none() | LONG,
)


@given(
    PRICES, st.lists(TOKENS, min_size=4, max_size=4), st.lists(TOKENS, min_size=2, max_size=2), st.booleans()
)
def test_no_usage_within_the_worst_case_costs_more_than_it(price, parts, outputs, batch):
    plain, cached, written, unused = parts
    used = Usage(plain + cached + written, min(outputs), cached, written)
    most = Usage(used.input + unused, max(outputs))
    assert token_cost(used, price, batch=batch) <= worst_cost(most, price, batch=batch) + 1e-9


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(JSON)
def test_a_digest_is_the_sha256_of_compact_json(value):
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    assert digest(value) == hashlib.sha256(text.encode()).hexdigest()


def test_a_digest_covers_the_order_of_options():
    assert digest({"a": 1, "b": 2}) != digest({"b": 2, "a": 1})


NAMES = st.tuples(*[st.text("aA-./ é", max_size=2)] * 4, st.integers(0, 1))


@given(NAMES, NAMES)
def test_evaluation_ids_are_safe_file_names_that_differ_even_where_case_is_ignored(one, other):
    assume(one != other)
    assert re.fullmatch(r"[A-Za-z0-9_-]{17,57}", evaluation_id(*one))
    assert evaluation_id(*one).lower() != evaluation_id(*other).lower()
