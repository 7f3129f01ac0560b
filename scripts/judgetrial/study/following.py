"""What a period takes from the study that it `follows`: its questions, two judges and policy, and no case or label."""

from collections.abc import Iterator
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.common.yaml_text import Problem
from judgetrial.policies.kinds import POLICY_KINDS
from judgetrial.study.inheritance import ORIGIN_SETTINGS
from judgetrial.study.schema import Study

Mapping = dict[str, Any]

# The settings of a trial that mean nothing once its policy is in use.
TRIAL_KEYS = {
    "baselines", "dev_only", "dev_stage", "variants", "stages", "repeats", "label_review", "later_labels",
    "labelled_by", "reference", "repricings", "require", "summary_conditions", "flip_seed",
}  # fmt: skip
# The settings that say where a table is, and how that one file is read.
FILE_KEYS = {*ORIGIN_SETTINGS, "sha256", "join", "sheet", "header_row"}
# The settings of `cases` that name labels, or choose among one set of cases.
LABEL_KEYS = {"labels", "split", "defect", "ambiguous", "sample"}


def inherited_by_period(followed: Mapping, own: Mapping, layout: Layout) -> Mapping:
    """Reduce the settings of the followed study to those that the next period's own settings are laid over."""
    _refuse_unsuitable(followed, own, layout)
    inherited = _without(followed, TRIAL_KEYS)
    cascade = followed["cascade"] | {"policy": {"study": own["follows"]}, "shadow": False}
    chosen = cascade | _mapping(own.get("cascade"))
    if not chosen.get("then"):
        raise UserError(
            f"{layout.shown(layout.study_file)}: {own['follows']} has no strong judge to check the cheap one. "
            "Add one under `judges` here, and name it in `cascade: {then: NAME}`."
        )
    judges = {
        name: _for_new_table(_mapping(judge), own["cases"])
        for name, judge in _mapping(followed.get("judges")).items()
        if name in (chosen.get("first"), chosen["then"])
    }
    cases = _without(_mapping(followed.get("cases")), FILE_KEYS | LABEL_KEYS)
    if isinstance(cases.get("exclude"), list):
        rules = (_without(_mapping(rule), {"ids"}) for rule in cases["exclude"])
        cases["exclude"] = [rule for rule in rules if rule.get("columns")]
    if "questions" in followed:
        inherited["questions"] = without_gold(_mapping(followed["questions"]))
    # Reuse covers what the series cannot see: a second study of the same period.
    return inherited | {"cascade": cascade, "judges": judges, "cases": cases, "baselines": [], "reuse": True}


def without_gold(questions: Mapping) -> Mapping:
    """Take the columns of gold labels out of some questions, since a new period's table has none."""
    return {name: _without(_mapping(question), {"gold"}) for name, question in questions.items()}


def _refuse_unsuitable(followed: Mapping, own: Mapping, layout: Layout) -> None:
    """Refuse to follow a study that has no policy for new cases, and a period that brings no cases."""
    place, name = layout.shown(layout.study_file), own["follows"]
    anew = f"write `extends: {name}` in place of `follows`"
    if not isinstance(followed.get("cascade"), dict):
        raise UserError(
            f"{place}: {name} has no `cascade`, so there is no policy to follow. To put new cases to its "
            f"judges, {anew}."
        )
    pile_keys = {key for kind in POLICY_KINDS if kind.audits for keys in kind.key_sets for key in keys}
    if pile_keys & _mapping(followed["cascade"].get("policy")).keys():
        raise UserError(
            f"{place}: the policy of {name} certifies its own pile of cases, and has no threshold for new "
            f"ones. To certify the new pile in the same way, {anew}. To have a series and an alarm, follow a "
            "study whose policy has thresholds, such as `policy: {clear: 0.1, flag: 0.9}` or `{max_error: 0.05}`."
        )
    if followed.get("tasks"):
        raise UserError(
            f"{place}: {name} has `tasks`, and a series has one kind of case. Follow a study with one `cases` "
            f"and `policy: {{study: {name}}}`."
        )
    if not ORIGIN_SETTINGS & _mapping(own.get("cases")).keys():
        raise UserError(
            f"{place}: a study that `follows` brings its own cases. Add `cases: {{runs: FOLDER}}` or "
            "`cases: {file: TABLE}`."
        )


def _for_new_table(judge: Mapping, cases: Mapping) -> Mapping:
    """Point a recorded judge to the period's table, since its earlier file has the earlier cases' answers."""
    if judge.get("provider") != "recorded":
        return judge
    return _without(judge, FILE_KEYS) | {key: value for key, value in cases.items() if key in FILE_KEYS}


def _mapping(value: Any) -> Mapping:
    """Return a value that should be a mapping, or an empty one. Validation reports the mistake."""
    return value if isinstance(value, dict) else {}


def _without(settings: Mapping, keys: set[str]) -> Mapping:
    return {key: value for key, value in settings.items() if key not in keys}


def period_problems(study: Study) -> Iterator[Problem]:
    """Where a period departs from the policy that it follows, or another study has a period's settings."""
    if not study.follows:
        for key in sorted({"audit", "alarm"} & study.model_fields_set):
            yield (key,), "needs `follows: OTHER`."
        return
    cascade = study.cascade
    if not cascade or cascade.shadow or cascade.policy.reused_study != study.follows:
        yield (
            ("cascade",),
            f"a period routes by the frozen policy of {study.follows}. To change the policy, start a new "
            f"series with `extends: {study.follows}` and `follows: null`.",
        )
    if study.has_split:
        yield ("cases", "split"), "a period fits nothing, so it has no development cases. Remove this."
    if not 0 < study.margin < 1:
        yield ("margin",), "the alarm watches it where no other bound is stated. Give a share such as 0.05."
