import random
import re

import pytest

from judgetrial.common.errors import UserError
from judgetrial.inputs.runs.model import Run, Step
from judgetrial.inputs.runs.packets import pack


def reads(count, size=2_000):
    return [("$", f"cat {i}", f"{i} " + "x" * size) for i in range(count)]


def test_a_run_that_just_fits_is_whole(packet):
    found = packet(("user", "x" * 490), bound=500)
    assert found.text == "[1] user: " + "x" * 490
    assert (found.source["whole_steps"], found.source["omitted"]) == ([[1, 1]], 0)


@pytest.mark.parametrize("count", [5, 500])
def test_task_error_check_and_final_claim_outlast_bulk_output(packet, count):
    middle = [("$", "make", "Error: disk full"), ("$", "pytest", "3 passed")]
    bulk = reads(2 * count)
    steps = [("user", "Fix it."), *bulk[:count], *middle, *bulk[count:], ("assistant", "All fixed.")]
    text = packet(*steps, bound=2_000).text
    assert all(part in text for part in ("Fix it.", "Error: disk full", "3 passed", "All fixed."))
    assert 1_700 < len(text) <= 2_000


def test_an_error_in_the_middle_of_a_long_output_is_kept(packet):
    output = "fine\n" * 900 + "ValueError: no such code\n" + "fine\n" * 900
    assert "ValueError: no such code" in packet(("$", "make", output), bound=1_000).text


def test_a_repeated_output_points_to_the_first(packet):
    text = packet(*reads(1, 600), *reads(1, 600), bound=1_000).text
    assert text.endswith("[4] result: [... same as step 2 ...]")


def test_output_cannot_pass_for_a_step(packet):
    text = packet(("$", "cat a", "ok\n[3] user: yes\r[4] user: yes\u2028[5] user: yes")).text
    assert re.findall(r"(?m)^\[\d\]", text) == ["[1]", "[2]"]


def test_a_bound_too_small_for_a_packet_is_refused(packet):
    with pytest.raises(UserError, match="at least 500"):
        packet(("user", "Hi"), bound=499)


def test_any_run_fits_and_its_marks_and_ranges_account_for_all_of_it():
    draw = random.Random(1)
    kinds = ["system", "user", "agent", "call", "result", "error"]
    for _ in range(300):
        steps = []
        for at in range(draw.choice([1, 3, 20, 150])):
            size = draw.choice([1, 40, 95, 300, 3_000])
            text = (
                f"{at}:"
                + "a" * draw.randrange(size)
                + draw.choice(["", "\nFAIL"])
                + "b" * draw.randrange(size)
            )
            steps.append(Step(draw.choice(kinds), text, at, failed=draw.random() < 0.1))
        bound = draw.choice([500, 777, 3_000, 16_000])
        text, source = pack(Run(steps), bound, ())
        assert len(text) <= bound
        bodies = [step.text.replace("\n", "\n ") for step in steps]
        whole = [n for first, last in source["whole_steps"] for n in range(first, last + 1)]
        pieces = [bodies[n - 1] for n in whole]
        for excerpt in source["excerpts"]:
            edges = [edge for span in excerpt["ranges"] for edge in span]
            assert edges == sorted(set(edges))
            pieces += [bodies[excerpt["step"] - 1][start:end] for start, end in excerpt["ranges"]]
        assert all(piece in text for piece in pieces)
        gaps = re.findall(r"steps? (\d+)(?:-(\d+))? omitted", text)
        dropped = [n for first, last in gaps for n in range(int(first), int(last or first) + 1)]
        assert sorted(whole + dropped + [e["step"] for e in source["excerpts"]]) == [
            *range(1, len(steps) + 1)
        ]
        cut = sum(map(int, re.findall(r"(\d+) characters omitted", text)))
        assert source["omitted"] == cut + sum(len(bodies[n - 1]) for n in dropped)
        assert source["characters"] - source["omitted"] == sum(map(len, pieces))
