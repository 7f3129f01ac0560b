"""`judgetrial next`: the study of the next period's cases."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from judgetrial.cli.case_files import check_cases, copy_cases
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout, check_study_name, study_names
from judgetrial.study.load import load_study, read_settings
from judgetrial.study.schema import Study


def run(arguments: Namespace) -> None:
    """Add a study that follows the latest period, with a copy of its cases. Nothing is overwritten."""
    layout = Layout(arguments.study, arguments.directory)
    cases: Path = arguments.cases
    check_study_name(layout.name)
    if layout.study_file.exists():
        raise UserError(f"{layout.name} exists already. Choose another name, or run: {layout.live_command}")
    check_cases(cases, layout)
    followed = load_study(layout.of(arguments.follows or _latest_period(layout)))
    has_runs = any(task.cases.are_runs for task in followed.study.all_tasks.values())
    settings: dict[str, Any] = {
        "follows": followed.layout.name,
        "cases": {"runs" if has_runs else "file": cases.resolve().name},
        "audit": followed.study.audit if arguments.audit is None else arguments.audit,
        "budget_usd": followed.study.budget_usd if arguments.budget is None else arguments.budget,
    }
    # JSON is YAML, and quotes whatever a name holds.
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()]
    layout.folder.mkdir(parents=True, exist_ok=True)
    layout.study_file.write_text("".join(lines), encoding="utf-8", newline="\n")
    advice = [f"{layout.name} follows {followed.layout.name}. Next:"]
    if _lacks_strong_judge(followed.study):
        advice.append(
            f"  in {layout.shown(layout.study_file)}, add a strong judge under `judges`, and name it in "
            "`cascade: {then: NAME}`"
        )
    else:
        _keep_only_if_valid(layout)
    copy_cases(cases, layout)
    advice.append(f"  snakemake plan --config studies={layout.name}    # calls and cost; sends nothing")
    print("\n".join([*advice, f"  {layout.live_command}"]))


def _lacks_strong_judge(study: Study) -> bool:
    """Whether the study is a shadow without `then`, so that the user must add a judge to audit with."""
    return bool(study.cascade and not study.cascade.then)


def _keep_only_if_valid(layout: Layout) -> None:
    """Load the new study file, and take it away again if it is refused."""
    try:
        load_study(layout)
    except UserError:
        layout.study_file.unlink()
        if not any(layout.folder.iterdir()):
            layout.folder.rmdir()
        raise


def _latest_period(layout: Layout) -> str:
    """Name the end of the project's one series or, before there is any, its one study with a frozen policy."""
    names = study_names(layout.root)
    follows = {name: read_settings(layout.of(name)).get("follows") for name in names}
    ends = [name for name in names if follows[name] and name not in follows.values()]
    candidates = ends or [name for name in names if layout.of(name).policy.exists()]
    if not candidates:
        raise UserError("No study here has a frozen policy to follow. Run a study with a `cascade` first.")
    if len(candidates) > 1:
        raise UserError(f"Say which study to follow, with --follows: {', '.join(candidates)}.")
    return candidates[0]
