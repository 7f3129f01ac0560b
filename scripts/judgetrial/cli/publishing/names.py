"""The ids, families, groups and labels of a copy: the original's, or numbers where they may be text."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from judgetrial.common.records import CaseRecord, Manifest
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.schema import Study

# No space and no @. ASCII, because some scripts write whole sentences without a space.
_CODE = re.compile(r"[A-Za-z0-9_.:#/+()-]{1,64}")
# A category is read by people, so it may be a few words in any script.
_CATEGORY = re.compile(r"(?=.{1,40}$)[^\s@]+( [^\s@]+){0,3}")
_COMMON_MODEL_WORDS = {"latest", "preview", "v", "jev"}


class Renaming(dict[str, str]):
    """New names by old name. Any name that it lacks stays as it is."""

    def __missing__(self, name: str) -> str:
        return name


def numbered(names: Iterable[str], word: str) -> Renaming:
    """Number some names, as in `case-007`, so that they sort as before. An empty name stays empty."""
    ordered = sorted(set(names) - {""})
    width = len(str(len(ordered)))
    return Renaming({name: f"{word}-{number:0{width}d}" for number, name in enumerate(ordered, 1)})


class Names:
    """How one study's names change in its copy. Where one name of a kind may be text, all of that kind change."""

    def __init__(self, study: Study, manifest: Manifest, *, keep: bool) -> None:
        """With `keep`, the user has said that all these names may be published."""
        self.cases, self.families, self.labels = Renaming(), Renaming(), Renaming()
        self.groups = {column: Renaming() for case in manifest.cases for column in case.groups}
        if keep:
            return
        specs = [task.cases for task in study.all_tasks.values()]
        seen = {column for spec in specs for column in spec.seen.values()}
        ids, families = list(manifest.case), [case.family for case in manifest.cases]
        id_is_state = any(seen & {spec.id, *re.findall(r"{([^{}:]+)", spec.id or "")} for spec in specs)
        if id_is_state or not _all_match(_CODE, ids) or any(map(_is_named_by_file, manifest.cases)):
            self.cases = numbered(ids, "case")
        family_is_state = any(spec.family in seen for spec in specs)
        if family_is_state or not _all_match(_CODE, families) or self._quote_hidden_ids(families):
            self.families = numbered(families, "family")
        for column in self.groups:
            values = [case.groups.get(column, "") for case in manifest.cases]
            if not _all_match(_CATEGORY, values) or self._quote_hidden_ids(values):
                self.groups[column] = numbered(values, "group")
        own_labels = _labels_from_cases(study, manifest)
        if not _all_match(_CODE, own_labels):
            self.labels = numbered(own_labels, "option")

    def _quote_hidden_ids(self, values: Iterable[str]) -> bool:
        return not self.cases.keys().isdisjoint(values)

    def replaced(self) -> list[str]:
        """Word the kinds of name that were replaced by numbers."""
        kinds = {"ids": self.cases, "families": self.families, "labels of per-case options": self.labels}
        kinds |= {f"the groups in {column!r}": renaming for column, renaming in self.groups.items()}
        return [kind for kind, renaming in kinds.items() if renaming]


def _all_match(pattern: re.Pattern[str], names: Iterable[str]) -> bool:
    return all(pattern.fullmatch(name) for name in names if name)


def _is_named_by_file(case: CaseRecord) -> bool:
    """Whether a case is an agent run whose id holds the name of its file."""
    return case.packet is not None and PurePosixPath(case.packet["file"].replace("\\", "/")).stem in case.id


def _labels_from_cases(study: Study, manifest: Manifest) -> set[str]:
    """The labels that the cases' own options gave, and that the study file does not spell."""
    from_cases: set[str] = set()
    spelt: set[str] = set()
    for case in manifest.cases:
        for name, shape in manifest.shapes_of(case.id).items():
            is_own = isinstance(study.all_tasks[case.task].questions[name].options, OptionColumns)
            (from_cases if is_own else spelt).update(shape.labels)
    return from_cases - spelt


def model_names(study: Study, reported: Iterable[str]) -> Renaming:
    """Number the model names in replies, except those made of short numbers and the study's own models' words."""
    known = _COMMON_MODEL_WORDS.union(*(_words(judge.model) for judge in study.judges.values()))

    def is_plain(name: str) -> bool:
        # A local model is reported with its commit.
        name = re.sub(r"@[0-9a-f]{40}$", "", name)
        return bool(_CODE.fullmatch(name)) and _words(name) <= known and not re.search(r"\d{9}", name)

    return numbered((name for name in reported if not is_plain(name)), "model")


def _words(model: str) -> set[str]:
    return set(re.findall(r"[a-z]+", model.lower()))
