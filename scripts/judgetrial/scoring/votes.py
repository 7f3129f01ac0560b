"""Each person's own label, for the questions whose gold comes from several people."""

import pandas as pd

from judgetrial.common.frames import to_frame
from judgetrial.common.records import Manifest, Record


class Vote(Record):
    """The label that one person gave to one case and question."""

    case: str
    task: str
    question: str
    rater: str
    """The name of that person's column."""
    label: str


def votes_frame(manifest: Manifest) -> pd.DataFrame:
    """A row for each label that one of several people gave."""
    rows = (
        Vote(case.id, case.task, question, rater, label)
        for case in manifest.cases
        for question, labels in case.votes.items()
        for rater, label in labels.items()
    )
    return to_frame(Vote, rows)
