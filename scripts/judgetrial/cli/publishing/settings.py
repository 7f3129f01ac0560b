"""The study file of a copy: what was asked and of whom, without paths, addresses or rules that quote cases."""

from pathlib import Path
from typing import Any

import yaml

from judgetrial.common.files import write_whole
from judgetrial.common.layout import Layout
from judgetrial.settings.base import Settings
from judgetrial.settings.cases import Cases, Source
from judgetrial.settings.judges import Judge
from judgetrial.study.schema import Stage, Study, Task

# Stands where the original names a file, or anything else that is not published.
WITHHELD = "withheld"
STUDY_KEYS = {
    "title", "description", "language", "labelled_by", "credits", "conditions", "baselines", "repeats",
    "cascade", "budget_usd", "seed", "flip_seed", "summary_conditions", "reference", "margin", "repricings",
    "require", "dev_only", "dev_stage", "follows", "audit", "alarm",
}  # fmt: skip
TASK_KEYS = {"title", "conditions", "stage", "headline", "authored", "caveat"}
CASES_KEYS = {"state", "family", "split", "groups", "defect", "check", "ambiguous", "bound", "long_runs"}
VARIANT_KEYS = {"rotate", "swap", "reformat", "context", "inject", "field"}
HEADER = (
    "# A published copy, made by `judgetrial publish`. It holds no case text, and cannot make calls.\n"
    "# Its answers and the original's hashes are in published-copy/.\n"
)
CAVEATS = {
    "en": "This is a published copy. It holds the parsed answers, but not the cases or the raw replies. "
    "The hashes in this report are those of the original evidence.",
    "ko": "이 보고서는 공개용 사본에서 만들었습니다. 사본에는 해석된 답만 있고 사례와 원본 응답은 없습니다. "
    "보고서의 해시는 원본 증거의 해시입니다.",
}


def write_settings(layout: Layout, study: Study) -> None:
    """Write a copy's study file and rubrics, with all that the original inherits written out."""
    settings = _only(study, STUDY_KEYS)
    if study.sets_margin:
        # Even at its default value, a stated margin overrides a cascade's `recall`.
        settings["margin"] = study.margin
    settings["caveats"] = [CAVEATS[study.language], *study.caveats]
    tasks = {name: _task(layout, name, task) for name, task in study.all_tasks.items()}
    settings |= next(iter(tasks.values())) if study.cases else {"tasks": tasks}
    settings["judges"] = {name: _judge(judge) for name, judge in study.judges.items()}
    settings["variants"] = {name: _only(variant, VARIANT_KEYS) for name, variant in study.variants.items()}
    settings["stages"] = {number: _stage(stage) for number, stage in study.stages.items()}
    settings["later_labels"] = [{"file": WITHHELD, "by": labels.by} for labels in study.later_labels]
    if study.labelling:
        settings["labelling"] = _only(study.labelling, {"goal", "n", "question", "judge"})
        if study.labelling.is_filled:
            settings["labelling"]["file"] = WITHHELD
    if study.label_review:
        settings["label_review"] = _only(study.label_review, {"by", "judge"})
    _write_yaml(layout.study_file, {key: value for key, value in settings.items() if value != {}})


def _only(settings: Settings, keys: set[str]) -> dict[str, Any]:
    return settings.model_dump(mode="json", include=keys, exclude_defaults=True)


def _write_yaml(path: Path, settings: dict[str, Any]) -> None:
    write_whole(path, (HEADER + yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)).encode())


def _task(layout: Layout, name: str, task: Task) -> dict[str, Any]:
    """A task's settings. The questions of a task with a rubric are written to a rubric of the copy's own."""
    settings = _only(task, TASK_KEYS) | {"cases": _cases(task.cases)}
    if not task.rubric:
        return settings | _only(task, {"questions"})
    rubric = f"rubric-{name}.yaml"
    _write_yaml(layout.folder / rubric, _only(task, {"questions"})["questions"])
    return settings | {"rubric": rubric}


def _cases(cases: Cases) -> dict[str, Any]:
    """The names of a task's columns and checks. A check's patterns may quote runs; its results are in the plan."""
    settings = {"runs" if cases.are_runs else "file": WITHHELD} | _only(cases, CASES_KEYS)
    if cases.checks:
        settings["checks"] = {name: {"type": "code_identity", "pattern": WITHHELD} for name in cases.checks}
    return settings


def _judge(judge: Judge) -> dict[str, Any]:
    """The settings that decide a judge's answers and their cost."""
    settings = judge.frozen() | _only(judge, {"price", "extract"})
    if "prompt" in settings:
        # A prompt's examples are often real cases.
        settings["prompt"] = [message | {"content": WITHHELD} for message in settings["prompt"]]
    return settings | {"file": WITHHELD} if isinstance(judge, Source) else settings


def _stage(stage: Stage) -> dict[str, Any]:
    settings = _only(stage, {"title"})
    if stage.rerun:
        variants = {name: _only(variant, VARIANT_KEYS) for name, variant in stage.rerun.variants.items()}
        settings["rerun"] = _only(stage.rerun, {"tasks", "n", "condition", "repeats"}) | {
            "variants": variants
        }
    return settings
