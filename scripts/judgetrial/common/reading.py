"""The record of how much of a study's long runs a judge was shown."""

from judgetrial.common.records import Record


class Reading(Record, omit_defaults=False):
    """What one judge was shown of the runs that were past its bound."""

    judge: str
    cases: int
    """All that it was asked about."""
    windowed: int
    """The runs that it was sent whole, in windows."""
    windows: int
    """The windows of those runs, each counted once."""
    cut: int
    """The runs of which it was shown only a part."""
    mean_read: float
    least_read: float
    """With `mean_read`, the share of a cut run's characters that it was shown. Both are 1 where none was cut."""
    cleared: int
    """The cut runs that a cascade let it clear alone, as the first release did."""
