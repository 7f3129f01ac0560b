"""What a reader must know before acting on the verdict. None of it is ever folded away."""

from judgetrial.report.sections import development, evidence, pairs, quality, reading, requirements, verdict
from judgetrial.report.view import View, sentence


def undermining(view: View) -> list[str]:
    """Return the warnings that put the verdict itself in doubt."""
    article = view.article
    lines = [*view.cautions("incomplete", "chosen_labels", "both_splits"), *reading.cut_runs(view)]
    if not all(requirement.met for requirement in article.requirements):
        lines.append(requirements.requirements_outcome(view))
    lines += [*_about_the_policy(view), *quality.untested_defects(view), *pairs.swap_warnings(view)]
    return lines


def _about_the_policy(view: View) -> list[str]:
    """Warn where a cascade's bound is withdrawn, unchecked or in doubt."""
    cascade = view.article.cascade
    if not cascade:
        return []
    lines = [" ".join(evidence.withdrawal(view))] if cascade.withdrawn else []
    lines += [*evidence.unchecked(view), *development.chosen_on_fitted_cases(view)]
    if cascade.shift and cascade.shift.shifted:
        lines.append(view.say("cascade.shifted", s=cascade.shift))
    return lines


def qualifying(view: View) -> list[str]:
    """Return the notes that limit the verdict: requirements met, its tasks' caveats, and corrected labels."""
    article = view.article
    lines = []
    if article.requirements and all(requirement.met for requirement in article.requirements):
        lines.append(requirements.requirements_outcome(view))
    return [*lines, *verdict.caveats(view), *evidence.corrections(view)]


def study_caveats(view: View) -> list[str]:
    """Return the caveats about the study as a whole, as one paragraph. Empty where it has none."""
    sentences = [*view.cautions("different_tasks"), *map(sentence, view.article.caveats)]
    return [" ".join(sentences)] if sentences else []
