"""What reviewers are given. The workflow writes these, and never the review itself."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from judgetrial.common.hashing import encode
from judgetrial.common.records import CaseRecord, Manifest
from judgetrial.common.sheets import write_csv
from judgetrial.evidence.manifests import read_manifest
from judgetrial.inputs.cases.labels import SEEN_PREFIX
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.inputs.runs.spool import Spool
from judgetrial.plan.manifest import CaseText, read_texts
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


class VisibleText(Mapping[str, dict[str, str]]):
    """By case, each thing that a judge can see under its heading. A case's text is read when it is looked up."""

    def __init__(self, texts: Iterable[CaseText]) -> None:
        spool = Spool()
        self.texts = {text.id: spool.add(encode(_visible_text(text)).decode()) for text in texts}

    def __getitem__(self, case: str) -> dict[str, str]:
        return msgspec.json.decode(self.texts[case].read(), type=dict[str, str])

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def __len__(self) -> int:
        return len(self.texts)


def write_review_packets(loaded: LoadedStudy, folder: Path) -> None:
    """Write the sheets for a second labeller and for experts, and each gated stage's inputs, into `folder`."""
    layout, study = loaded.layout, loaded.study
    manifest = read_manifest(layout.manifest, layout)
    visible = VisibleText(read_texts(layout.texts))
    cases = [case for case in manifest.cases if case.id in visible.texts]
    folder.mkdir(parents=True, exist_ok=True)
    _write_packets(folder / "packets.csv", manifest, cases, visible, study.seed)
    _write_lines(folder / "questions.md", _questions(study))
    for stage, file in study.reviews("").items():
        staged = {
            evaluation.case for evaluation in manifest.evaluations if evaluation.stage in (stage, "dev")
        }
        chosen = [case for case in cases if case.id in staged]
        lines = _stage_inputs(stage, layout.shown(layout.local(file)), manifest, chosen, visible)
        _write_lines(folder / f"stage-{stage}-inputs.md", lines)
    for name, task in study.all_tasks.items():
        if task.authored:
            _write_expert_packet(
                folder / f"expert-{name}.csv", [c for c in cases if c.task == name], visible, task.caveat
            )


def _visible_text(text: CaseText) -> dict[str, str]:
    """What a judge can see of a case, with nested values as JSON."""
    parts = visible_parts(text).items()
    return {heading: part if isinstance(part, str) else encode(part).decode() for heading, part in parts}


def visible_parts(text: CaseText) -> dict[str, Any]:
    """A case's state fields and own options, each under a heading that names its language."""

    def heading(name: str, language: str) -> str:
        return f"{name} ({language})" if language else name

    states = {heading(f, x): value for x, state in text.states.items() for f, value in state.items()}
    return states | {
        heading(f"options of {question}", language): "\n".join(
            f"{label}: {about}" for label, about in options.items()
        )
        for question, by_language in text.options.items()
        for language, options in by_language.items()
    }


def _headings(cases: list[CaseRecord], visible: VisibleText) -> list[str]:
    """Every heading that these cases use, in order of first use."""
    return list(dict.fromkeys(heading for case in cases for heading in visible[case.id]))


def _write_packets(
    path: Path, manifest: Manifest, cases: list[CaseRecord], visible: VisibleText, seed: int
) -> None:
    """Write the sheet for a second labeller: cases shuffled, with no id, label, family or note."""
    packets = {case.packet_id: case.id for case in cases}
    headings = _headings(cases, visible)
    blanks = [
        *dict.fromkeys(name for shapes in manifest.shapes.values() for name in shapes),
        "ambiguous",
        "note",
    ]
    rows = (
        [key, *map(visible[packets[key]].get, headings), *(None for _ in blanks)]
        for key in shuffled(packets, seed)
    )
    write_csv(
        path, ["packet", *(SEEN_PREFIX + heading for heading in headings), *blanks], rows, for_people=True
    )


def _write_expert_packet(
    path: Path, cases: list[CaseRecord], visible: VisibleText, caveat: str | None
) -> None:
    """Write the sheet for an expert: every language of each authored case, with its proposed labels."""
    headings, questions = (
        _headings(cases, visible),
        list(dict.fromkeys(q for case in cases for q in case.gold)),
    )
    blanks = ["label is right", "languages agree", "correction (makes a new study)", "reviewer"]
    rows = (
        [
            case.id,
            *map(visible[case.id].get, headings),
            *map(case.gold.get, questions),
            *(None for _ in blanks),
            caveat,
        ]
        for case in cases
    )
    write_csv(
        path,
        ["case", *headings, *(f"proposed: {q}" for q in questions), *blanks, "status"],
        rows,
        for_people=True,
    )


def _write_lines(path: Path, blocks: Iterator[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{block}\n\n" for block in blocks)


def _fenced(text: str) -> str:
    """Text as a Markdown code block that nothing in the text can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _questions(study: Study) -> Iterator[str]:
    """The Markdown blocks that tell a second labeller the questions."""
    yield "# Questions for packets.csv"
    yield "Fill in each question's column from what the row shows. Put yes under `ambiguous` where you are in doubt."
    for task in study.all_tasks.values():
        for name, question in task.questions.items():
            options = [
                f"{label}: {about}" if about else label for label, about in question.fixed_options.items()
            ]
            yield _fenced("\n\n".join([name, str(question.instructions), *options]))


def _stage_inputs(
    stage: str, file: str, manifest: Manifest, cases: list[CaseRecord], visible: VisibleText
) -> Iterator[str]:
    """The Markdown blocks that show a stage's cases to its reviewer, with the form to fill in."""
    form = {"manifest_hash": manifest.sha256, "all_selected_text_complete": False}
    yield f"# Inputs of stage {stage}"
    yield (
        f"These {len(cases):,} cases are shown as judges will see them, without their labels. Check that none lacks "
        "a picture, a table or a part of its text. This is about completeness; it does not endorse the labels."
    )
    yield "Once you have read every one, fill in this form, set the second value to true, and save it as:"
    yield _fenced(file)
    yield _fenced(json.dumps(form | {"reviewer": "", "date": "", "scope": "", "caveats": []}, indent=2))
    for number, case in enumerate(cases, 1):
        yield f"## {number}"
        yield _fenced(
            "\n\n".join([case.id, *(f"{heading}:\n{text}" for heading, text in visible[case.id].items())])
        )
