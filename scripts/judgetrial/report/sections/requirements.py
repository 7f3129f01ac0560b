"""The thresholds that the study requires, beside what was measured."""

from judgetrial.analysis.article.quality import RequirementResult
from judgetrial.report.tables import Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import decimal, percent, stated


def requirements_outcome(view: View) -> str:
    """Say that all of the study's requirements are met, or how many are not."""
    requirements = view.article.requirements
    unmet = sum(not requirement.met for requirement in requirements)
    return view.say("requirements.unmet" if unmet else "requirements.all_met", n=unmet, of=len(requirements))


def requirements_table(view: View) -> Table:
    """Tabulate each requirement beside what was measured, the unmet ones first."""
    unmet_first = sorted(view.article.requirements, key=lambda requirement: requirement.met)
    return view.table((_requirement_row(view, requirement) for requirement in unmet_first), text_columns=3)


def _requirement_row(view: View, requirement: RequirementResult) -> Row:
    say = view.say
    side, _, name = requirement.measure.partition("_")
    if requirement.measure == "max_cost_usd":
        wanted = say("requirements.max_cost_usd", limit=say.usd(requirement.limit))
        measured = say.usd(requirement.value)
    elif say.has(f"requirements.{requirement.measure}"):
        wanted = say(f"requirements.{requirement.measure}", limit=stated(requirement.limit))
        measured = percent(requirement.value)
    else:
        title = view.article.metric_titles[name]
        if requirement.label:
            title = f"{title} ({requirement.label})"
        wanted = say(f"requirements.{side}", metric=title, limit=requirement.limit)
        measured = decimal(requirement.value)
    if requirement.of_interval:
        wanted = say(f"requirements.{side}_of_interval", requirement=wanted)
    return {
        "requirement": wanted,
        "judge": requirement.judge,
        "question": view.topic(requirement.task, requirement.question),
        "measured": say("common.unknown") if requirement.value is None else measured,
        "result": Stat(say("requirements.met" if requirement.met else "requirements.not_met")),
    }
