"""From a study's policy settings, and its development cases alone, to the policy that is frozen."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from judgetrial.common.errors import say
from judgetrial.common.records import Manifest, Shape
from judgetrial.evidence.recorded import collect_responses
from judgetrial.inputs.sources import Sources
from judgetrial.plan.prompts import Prompter
from judgetrial.policies.base import PolicyKind
from judgetrial.policies.frozen import POLICY_FORMAT, Policy, RequestTemplate
from judgetrial.scoring import drawn_policy
from judgetrial.scoring.cascade import cascade_cases, routed_questions
from judgetrial.scoring.cases import cases_frame
from judgetrial.scoring.decisions import Questions, decisions_frame
from judgetrial.scoring.draws import draw_and_read
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.scoring.results import with_later_labels
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.cascade import scale_of, yes_above_of
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study
from judgetrial.study.wordings import cheap_wordings


def fit_policy(
    loaded: LoadedStudy, manifest: Manifest, dev_response_files: Iterable[Path | str], mirror: Path | None
) -> Policy | None:
    """Make the policy that a study's settings ask for. None while it lacks development answers or labels."""
    sources = Sources(loaded.layout, mirror)
    labelled, _ = with_later_labels(loaded.study, manifest, sources)
    if loaded.study.certifies_from_draw:
        return _policy_from_draw(loaded, labelled, dev_response_files, sources)
    return _new_policy(loaded, labelled, dev_response_files)


def fit_on(settings: PolicyKind, policy: Policy, dev: pd.DataFrame, wordings: int = 1) -> None:
    """Fill in a blank policy from the development cases. Labels that look chosen certify nothing."""
    if settings.needs_dev_answers and labels_look_chosen(dev):
        policy.withheld = "chosen_labels"
        dev = dev.assign(gold=None)
    fit_among(wordings, settings, policy, dev)


def fit_among(wordings: int, settings: PolicyKind, policy: Policy, dev: pd.DataFrame) -> None:
    """Fit a policy whose cheap judge may have been chosen, on these same cases, among so many wordings."""
    if wordings == 1 or not settings.needs_dev_answers:
        settings.fit(policy, dev)
        return
    # Bonferroni's correction: the bound then holds whichever wording was chosen.
    asked = settings.model_dump()["confidence"]
    settings.model_copy(update={"confidence": 1 - (1 - asked) / wordings}).fit(policy, dev)
    policy.confidence = asked


def _new_policy(loaded: LoadedStudy, manifest: Manifest, files: Iterable[Path | str]) -> Policy | None:
    """Make a policy from given thresholds, or certify one on the `dev` split."""
    study, cascade = loaded.study, loaded.study.cascade
    assert cascade and isinstance(cascade.policy, PolicyKind)
    policy, dev = _blank_policy_and_cases(loaded, manifest, files)
    if cascade.policy.needs_dev_answers and not dev["first_settled"].all():
        return None
    if cascade.policy.needs_dev_answers and not study.only_recorded and dev["gold"].isna().all():
        # A policy that froze now would send every case to the strong judge, for good.
        say(
            f"{loaded.layout.name}: no development case has a label, so no policy is frozen and no other case "
            "is asked. Give the labels in `later_labels`, or draw cases to label with "
            "`labelling: {for: policy, n: 200}`."
        )
        return None
    fit_on(cascade.policy, policy, dev, cheap_wordings(study))
    return policy.hashed()


def _policy_from_draw(
    loaded: LoadedStudy, manifest: Manifest, files: Iterable[Path | str], sources: Sources
) -> Policy | None:
    """Certify the policy on the drawn labels. None until a whole round of them is in, and is enough."""
    study, cascade = loaded.study, loaded.study.cascade
    assert cascade and isinstance(cascade.policy, PolicyKind)
    drawn = draw_and_read(study, manifest, sources, {})
    if drawn is None or drawn_policy.unreached(draw := drawn.draw):
        return None
    policy, pile = _blank_policy_and_cases(loaded, drawn.manifest, files)
    if not (pile["first_settled"] | pile["check_failed"]).all():
        return None
    dev = pile[pile["case"].isin(draw.sheet)]
    number = drawn_policy.inherited_rounds(loaded) + len(draw.rounds)
    settings = drawn_policy.in_round(cascade.policy, number)
    fit_among(
        cheap_wordings(study),
        settings,
        policy,
        drawn_policy.with_skipped_as_errors(settings, policy, dev, pile),
    )
    if len(draw.sheet) < draw.population and drawn_policy.another_round_could_help(policy, pile):
        say(f"{loaded.layout.name}: {drawn_policy.ask_for_round(number + 1, study, policy, draw)}")
        return None
    policy.confidence = cascade.policy.model_dump()["confidence"]
    policy.rounds, policy.labels = len(draw.rounds), drawn_policy.labels_digest(dev)
    return policy.hashed()


def _blank_policy_and_cases(
    loaded: LoadedStudy, manifest: Manifest, files: Iterable[Path | str]
) -> tuple[Policy, pd.DataFrame]:
    """A policy without thresholds, and the cases that may fit it, with the cheap judge's answers so far."""
    study, cascade = loaded.study, loaded.study.cascade
    assert cascade and isinstance(cascade.policy, PolicyKind)
    responses, stages = collect_responses(loaded.layout, study, manifest, files), study.fitting_stages
    answered = [
        (evaluation, responses[evaluation.id])
        for evaluation in manifest.evaluations
        if evaluation.judge == cascade.first and evaluation.stage in stages and evaluation.id in responses
    ]
    questions = _with_every_option(study, manifest)
    cases = cascade_cases(
        study,
        questions,
        cases_frame(study, manifest),
        decisions_frame(study, manifest, answered),
        variant=study.fitting_variant,
        dev=not study.draws_its_dev_cases,
    )
    first = study.judges[cascade.first]
    scale = scale_of(first, questions)
    if scale == "label" and cascade.given_thresholds:
        # A threshold that was meant for scores must not let a bare label through.
        scale = "probability"
    policy = Policy(
        format=POLICY_FORMAT,
        kind=cascade.policy.name,
        provider=first.provider,
        model=first.model,
        questions=questions,
        manifest=manifest.sha256,
        scale=scale,
        yes_above=yes_above_of(first, questions),
        reported_models=sorted(
            {reply.model for _, reply in answered if reply.model and reply.status == "ok"}
        ),
        template=_request_template(study),
        extract=first.extract_rules(),
        cuts_runs=study.cuts_runs and not first.bound,
    )
    return policy, cases


def _request_template(study: Study) -> RequestTemplate | None:
    """What goes into each of the cheap judge's requests. None if it is sent none, or several tasks' own."""
    assert study.cascade
    first = study.judges[study.cascade.first]
    task, *others = [task for task in study.all_tasks.values() if study.cascade_questions(task)]
    if others or not first.makes_calls:
        return None
    prompter = Prompter(task, study.conditions_of(task)[study.cascade_condition(task)])
    worded = prompter.reworded(prompter.questions, first.questions)
    questions = {name: asdict(question) for name, question in worded.items()}
    template = RequestTemplate(judge=first.frozen(), state=list(task.cases.seen), questions=questions)
    if task.cases.packet_fields:
        template.bound, template.packet_fields = first.bound or task.cases.bound, task.cases.packet_fields
    return template


def _with_every_option(study: Study, manifest: Manifest) -> Questions:
    """The cascade's questions. Where options differ from case to case, a question lists all that any case has."""
    questions = routed_questions(study, manifest.shapes)
    for task in study.all_tasks.values():
        for name, question in task.questions.items():
            if name in questions and isinstance(question.options, OptionColumns):
                labels = (label for case in manifest.cases for label in case.labels.get(name, ()))
                questions[name] = Shape("choice", tuple(dict.fromkeys([*questions[name].labels, *labels])))
    return questions
