"""The studies that a study extends, directly or through others."""

from collections.abc import Iterator

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.study.load import LoadedStudy, load_study
from judgetrial.study.schema import Study


def ancestors(study: Study, layout: Layout) -> Iterator[LoadedStudy]:
    """Yield the study's parent, then that one's, and so on. A parent that is not a whole study ends the line."""
    while study.extends:
        try:
            parent = load_study(layout.of(study.extends))
        except UserError:
            return
        yield parent
        study = parent.study
