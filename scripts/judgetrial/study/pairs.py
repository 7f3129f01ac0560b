"""Questions that choose between two state fields, and the variants that show the two in the other order."""

from collections.abc import Iterator

from judgetrial.settings.questions import Variant
from judgetrial.study.schema import Study, Task

# The variant that a pair gets where the study file has no swap for it.
SWAPPED = "swapped"


def written_variants(study: Study) -> dict[str, Variant]:
    """Every variant that the study file names, those of reruns included."""
    variants = dict(study.variants)
    for stage in study.stages.values():
        if stage.rerun:
            variants |= stage.rerun.variants
    return variants


def added_swaps(study: Study, task: Task) -> dict[str, Variant]:
    """The variants that put a task's pairs in their second order, where the study file has none that does."""
    added: dict[str, Variant] = {}
    taken = written_variants(study)
    for name, question in task.questions.items():
        if not (isinstance(question.pair, dict) and question.both_orders):
            continue
        if not any(map(question.labels_swapped_by, (study.variants | added).values())):
            variant = f"{SWAPPED}-{name}" if SWAPPED in taken | added else SWAPPED
            added[variant] = Variant(swap=list(question.pair.values()))
    return added


def second_orders(study: Study, task: Task) -> dict[str, str]:
    """For each of a task's pair questions, the variant that asks it in the second order."""
    variants = study.variants | added_swaps(study, task)
    # A swap that changes nothing else shows the effect of the order alone.
    plainest_first = sorted(
        variants, key=lambda name: variants[name] != Variant.model_construct(swap=variants[name].swap)
    )
    orders: dict[str, str] = {}
    for name, question in task.questions.items():
        for variant in plainest_first:
            if question.labels_swapped_by(variants[variant]):
                orders.setdefault(name, variant)
    return orders


def undeclared_swaps(study: Study, task: Task) -> Iterator[tuple[str, list[str]]]:
    """Each choice that is asked under a swap and does not say whether it is a pair, with the swapped fields."""
    variants = [*study.variants.values(), *added_swaps(study, task).values()]
    for stage in study.stages.values():
        if stage.rerun and any(study.all_tasks.get(name) is task for name in stage.rerun.tasks):
            variants += stage.rerun.variants.values()
    swaps = [each.swap for each in variants if each.swap and set(each.swap) <= task.cases.seen.keys()]
    for name, question in task.questions.items():
        if swaps and question.type == "choice" and question.pair is None:
            yield name, swaps[0]


def positions(task: Task, question: str) -> list[str]:
    """A pair's two labels in the order in which the state shows their fields, or as written without a state."""
    pair = task.questions[question].pair
    assert isinstance(pair, dict)
    label_of = {field: label for label, field in pair.items()}
    return [label_of[field] for field in task.cases.seen or label_of if field in label_of]
