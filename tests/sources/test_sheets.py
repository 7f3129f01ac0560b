import csv
from itertools import product

import numpy as np

from judgetrial.common.sheets import unguard, write_csv


def test_text_is_guarded_and_numbers_are_not(tmp_path):
    rows = [["=2+3", -0.1, None], [" @a", np.float64(-2.5), "-1"], ["-1+2", -3, "a\r=b"]]
    write_csv(tmp_path / "a.csv", ["+h", "n", "가"], rows)
    expected = "'+h,n,가\n'=2+3,-0.1,\n' @a,-2.5,-1\n'-1+2,-3,\"a\r=b\"\n"
    assert (tmp_path / "a.csv").read_bytes() == expected.encode()


def test_sheet_for_people_starts_with_one_mark(tmp_path):
    write_csv(tmp_path / "a.csv", ["a"], [["b"]], for_people=True)
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbfa\nb\n"


def test_unguard_restores_every_short_text(tmp_path):
    texts = ["".join(chars) for size in range(5) for chars in product("'=-1 \t\r\n\",a", repeat=size)]
    write_csv(tmp_path / "a.csv", ["text"], ([text] for text in texts))
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as stream:
        cells = [cell for (cell,) in csv.reader(stream)][1:]
    assert list(map(unguard, cells)) == texts
    assert not any(cell.lstrip().startswith("=") for cell in cells)
