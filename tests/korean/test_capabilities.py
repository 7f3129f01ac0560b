"""Sampling, conditions and variants, on tables small enough to check by hand."""

from collections import Counter

import pytest

from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.inputs.cases.sampling import apportion
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from support.project import cases, settings

BOTH = {"en": {"content": "en"}, "ko": {"content": "ko"}}


def planned(project, rows, spec=(), **changes):
    study = settings(**changes)
    study["cases"] = {key: value for key, value in (study["cases"] | dict(spec)).items() if value}
    project.write(study, rows)
    write_plan(load_study(project.layout()), None)
    return read_manifest(project.layout().manifest, project.layout())


def joined(project, korean, conditions=BOTH):
    project.write(settings())
    project.write_rows("ko.csv", korean)
    spec = {"file": None, "languages": {"en": {"file": "cases.csv"}, "ko": {"file": "ko.csv"}}, "join": "id"}
    return planned(project, cases(4), spec, conditions=conditions)


def test_largest_remainders_give_the_published_draw_by_year():
    assert apportion(100, {"2022": 90, "2023": 86, "2024": 83}) == {"2022": 35, "2023": 33, "2024": 32}


def test_a_draw_depends_on_its_seed_and_not_on_the_order_of_rows(project):
    def drawn(rows, seed):
        return {c.id for c in planned(project, rows, {"sample": {"n": 10}}, seed=seed).cases}

    assert drawn(cases(40), 1) == drawn(cases(40)[::-1], 1) != drawn(cases(40), 2)


def test_a_balanced_draw_ignores_how_common_a_label_is(project):
    rows = [row | {"bad": "yes" if i < 3 else "no"} for i, row in enumerate(cases(20))]
    manifest = planned(project, rows, {"sample": {"n": 6, "balance": "bad"}})
    assert Counter(case.gold["bad"] for case in manifest.cases) == {"yes": 3, "no": 3}
    with pytest.raises(UserError, match="needs 4 cases with bad 'yes', but 3 are eligible"):
        planned(project, rows, {"sample": {"n": 8, "balance": "bad"}})


def test_a_fixed_list_cannot_take_an_excluded_case(project):
    spec = {
        "exclude": [{"reason": "odd", "columns": "text", "pattern": "1$"}],
        "sample": {"ids": ["c0", "c1"]},
    }
    with pytest.raises(UserError, match="'c1' is not among the eligible"):
        planned(project, cases(4), spec)


def test_a_join_records_rows_that_one_language_lacks_or_labels_otherwise(project):
    korean = cases(4)[:0:-1]
    korean[0]["bad"] = "yes"
    audit = joined(project, korean).audit["main"]
    assert audit.excluded == {"not in every language": ["c0"], "labels differ between languages": ["c3"]}
    assert (audit.rows, audit.matched, audit.selected) == (4, 2, 2)


def test_a_condition_cannot_name_a_language_that_was_not_joined(project):
    with pytest.raises(UserError, match="no language is named 'kor'"):
        joined(project, cases(4), {"en": {"content": "en"}, "ko": {"content": "kor"}})


def test_one_text_cannot_pose_as_two_languages(project):
    with pytest.raises(UserError, match="would see the same columns"):
        planned(project, cases(4), conditions=BOTH)


def test_a_rotation_that_comes_full_circle_is_no_variant(project):
    questions = {"bad": {"type": "choice", "instructions": "Bad?", "options": ["yes", "no"], "gold": "bad"}}
    with pytest.raises(UserError, match="changes no request"):
        planned(project, cases(2), questions=questions, variants={"turned": {"rotate": 2}})
