"""What a study's `labelling` refers to, and the mistakes that it can hold."""

from collections.abc import Iterator

from judgetrial.common.errors import suggest
from judgetrial.common.layout import RESULTS, Layout
from judgetrial.common.yaml_text import Problem
from judgetrial.study.schema import Study


def labelled_question(study: Study) -> tuple[str, str]:
    """The task and question that a draw serves: the named question, or the cascade's, or else the first."""
    assert study.labelling
    tasks = study.all_tasks.items()
    routed = [(name, question) for name, task in tasks for question in study.cascade_questions(task)]
    asked = [(name, question) for name, task in tasks for question in task.questions]
    named = study.labelling.question
    return next((task, question) for task, question in [*routed, *asked] if named in (None, question))


def judges_of_every_case(study: Study) -> list[str]:
    """The judges that a draw can rest on: the baselines, and a cascade's cheap judge."""
    first = study.cascade and study.cascade.first
    return [name for name in study.judges if name in study.baseline_judges or name == first]


def named_judges(study: Study) -> tuple[str | None, str | None]:
    """The cheap judge and the reference of a study with `labelling`, each where the study file names it."""
    assert study.labelling
    cascade = study.cascade
    cheap = study.labelling.judge or (cascade.first if cascade else None)
    return cheap, (cascade.then if cascade else None) or study.reference


def labelling_problems(study: Study, layout: Layout) -> Iterator[Problem]:
    """Every mistake in a study's `labelling`, with its place and a message."""
    labelling = study.labelling
    if labelling is None:
        return
    questions = [name for task in study.all_tasks.values() for name in task.questions]
    if labelling.question and labelling.question not in questions:
        yield (
            ("labelling", "question"),
            f"no question has this name. {suggest(labelling.question, questions)}",
        )
    if "id" in questions:
        yield ("labelling",), "the sheet needs the column `id` for the cases. Rename the question `id`."
    judges = judges_of_every_case(study)
    if labelling.judge and labelling.judge not in judges:
        hint = suggest(labelling.judge, judges)
        yield ("labelling", "judge"), f"must name a judge that is asked about every case. {hint}"
    if labelling.goal == "comparison":
        cheap, reference = named_judges(study)
        if len(judges) < 2 or (reference and reference not in judges):
            message = "a comparison needs two judges that are asked about every case. See `baselines`."
            yield ("labelling", "for"), message
        elif cheap and cheap == reference:
            yield ("labelling", "judge"), "is the reference. Name the judge that might replace it."
    results = (layout.root / RESULTS).resolve()
    if labelling.file and layout.local(labelling.file).resolve().is_relative_to(results):
        yield (
            ("labelling", "file"),
            f"lies in {RESULTS}/, which a rebuild may overwrite. Copy it to "
            f"{layout.shown(layout.folder / 'labels.csv')}, and write `file: labels.csv`.",
        )
