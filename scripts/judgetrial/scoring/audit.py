"""The random sample of a period's cases in which the strong judge checks the cheap one."""

from judgetrial.common.hashing import digest
from judgetrial.common.records import CaseRecord
from judgetrial.study.schema import Study


def audit_draw(study: Study, case: CaseRecord) -> float | None:
    """A sampled case's place in the order of the audit, from 0 to `audit`. None for any other case.

    It depends on the seed and the case alone, so no answer can steer it and a resumed run never redraws it.
    """
    if not study.follows:
        return None
    draw = case.audit_draw
    if draw is None:
        # Thirteen hexadecimal digits fit a float exactly.
        draw = int(digest([study.seed, study.follows, case.id, case.hash])[:13], 16) / 16**13
    return draw if draw < study.audit else None
