"""Answers that were given under a swap, mapped back to the labels of the first order."""

from collections.abc import Mapping

from msgspec.structs import replace

from judgetrial.common.answers import Answer
from judgetrial.common.records import Manifest
from judgetrial.evidence.response_store import ResponseStore
from judgetrial.study.pairs import added_swaps, written_variants
from judgetrial.study.schema import Study, Task

# By question: the label of the first order that each label stands for.
Meanings = dict[str, dict[str, str]]


def map_swaps_back(study: Study, manifest: Manifest, responses: ResponseStore) -> None:
    """Rewrite the responses to swapped pairs, so that a label means the same text in both orders."""
    by_task = {name: _meanings(study, task) for name, task in study.all_tasks.items()}
    for evaluation in manifest.evaluations:
        if not evaluation.variant:
            continue
        if meanings := by_task.get(manifest.case[evaluation.case].task, {}).get(evaluation.variant):
            response = responses[evaluation.id]
            answers = {
                question: _relabelled(answer, meanings.get(question, {}))
                for question, answer in response.answers.items()
            }
            responses.put([evaluation.id], replace(response, answers=answers))


def _meanings(study: Study, task: Task) -> dict[str, Meanings]:
    """What the labels of a task's pair questions stand for, under each variant that swaps one."""
    return {
        name: {
            q: labels
            for q, question in task.questions.items()
            if (labels := question.labels_swapped_by(variant))
        }
        for name, variant in (written_variants(study) | added_swaps(study, task)).items()
    }


def _relabelled(answer: Answer, meaning: Mapping[str, str]) -> Answer:
    """A copy of an answer in which two labels have changed places, with their probabilities."""
    if answer.label is None:
        return answer
    probabilities = answer.probabilities and {
        meaning.get(label, label): probability for label, probability in answer.probabilities.items()
    }
    return replace(answer, label=meaning.get(answer.label, answer.label), probabilities=probabilities)
