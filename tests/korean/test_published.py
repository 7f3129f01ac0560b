"""A study against its file of published figures."""

import shutil
from collections import defaultdict

import pytest

from judgetrial.common.errors import UserError
from judgetrial.importers.published import check_published
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import by_family
from judgetrial.study.load import load_study
from korean.sources import STUDIES, digest, edit, per_item
from korean.upstream import MEDQA_ONLY, medqa_cases

NAME = "korean-figures"


@pytest.fixture
def figures(project):
    shutil.copytree(STUDIES / NAME, project.layout(NAME).folder)
    return project


def check(project):
    project.build(NAME)
    layout = project.layout(NAME)
    check_published(load_study(layout), layout.results / "article.json", [], project.root / "done")


def test_the_shipped_rows_give_the_published_accuracies_log_losses_and_22_intervals(figures):
    check(figures)
    assert len(figures.article(NAME)["contrasts"]) == 22
    assert (figures.root / "done").exists()


def test_each_difference_is_listed_and_a_figure_holds_to_its_last_decimal(figures):
    edit(figures, NAME, "97, 100, 0.044", "96, 100, 0.045", "published.yaml")
    edit(figures, NAME, "95, 100, 0.118", "95, 100, 0.12", "published.yaml")
    edit(figures, NAME, "kormed, ko_en, 89", "kormed, en_en, 89", "published.yaml")
    with pytest.raises(UserError) as refusal:
        check(figures)
    count, loss, absent = str(refusal.value).splitlines()[1:]
    assert count == "  cells jev belebele en_en: accuracy.count was published as 96, but is 97"
    assert "log_loss was published as 0.045, but is 0.04" in loss
    assert absent == "  cells luna kormed en_en: the results have 0 such rows, not one"
    assert not (figures.root / "done").exists()


@pytest.mark.parametrize("row", ["97, 100", "97, 100, low", "97, 100, nan"])
def test_a_malformed_row_is_reported_by_the_job_and_not_by_the_graph(figures, row):
    edit(figures, NAME, "97, 100, 0.044", row, "published.yaml")
    with pytest.raises(UserError, match=r"published\.yaml, tables\.0: "):
        check(figures)


def test_the_fresh_medqa_study_lists_the_100_ids_that_upstream_drew():
    """The hash was taken of upstream's list, sorted."""
    assert digest(sorted(medqa_cases())) == "3a1ebaab41ea080ab1323e129483798b25e96d2dbbf5b303a83749ab55773929"


def test_the_six_cell_summary_is_the_published_one():
    """Published: 2 of 600 answers, from -17 to +19."""
    gains = defaultdict(list)
    for row in (row for row in per_item() if row["condition"] != "ko_en"):
        gain = (row["luna_prediction"] == row["gold"]) - (row["jev_prediction"] == row["gold"])
        gains[row["task"]].append((row["case_id"], gain))
    for case in medqa_cases():
        number = int(case[-4:])
        gains["medqa"].append((case, (number in MEDQA_ONLY["luna"]) - (number in MEDQA_ONLY["jev"])))
    strata = []
    for task in ("belebele", "pawsx", "medqa", "kormed"):
        cases, values = zip(*sorted(gains[task]), strict=True)
        strata.append((*by_family(values, [cases.index(case) for case in cases]), len(values) / 600))
    assert sum(sums.sum() for sums, _, _ in strata) == 2
    assert [600 * edge for edge in bootstrap(strata, 20260917)] == pytest.approx([-17, 19])
