"""Which of a study's judges are wordings of one another, and what choosing among them costs a policy."""

from collections.abc import Iterable

from judgetrial.common.grouping import grouped
from judgetrial.common.hashing import digest
from judgetrial.study.schema import DEV, Study

# The settings in which two judges may differ and still be wordings of one judge.
WORDING_SETTINGS = ("questions", "prompt")


def wording_sets(study: Study, names: Iterable[str]) -> list[list[str]]:
    """The sets of two or more among these judges whose settings differ in their wording and in nothing else."""

    def other_settings(name: str) -> str:
        settings = study.judges[name].frozen()
        return digest({key: value for key, value in settings.items() if key not in WORDING_SETTINGS})

    alike = grouped((name for name in names if study.judges[name].makes_calls), other_settings)
    return [same for same in alike.values() if len({digest(study.judges[j].frozen()) for j in same}) > 1]


def cheap_wordings(study: Study) -> int:
    """How many wordings of the cascade's cheap judge are tried on the development cases, with its own."""
    assert study.cascade
    # A draw's labels may have scored every judge, in this study or in the one that it extends.
    judges = study.judges if study.draws_its_dev_cases else study.stage_judges.get(DEV, ())
    tried = (name for name in judges if name != study.cascade.then)
    return next((len(names) for names in wording_sets(study, tried) if study.cascade.first in names), 1)
