"""What each judge is shown of an agent run: its packet, or the whole run in windows."""

from judgetrial.common.windows import Window, split_into_windows
from judgetrial.inputs.cases.reader import Case
from judgetrial.study.schema import Study


def windows_for(study: Study, judge: str, case: Case) -> list[Window]:
    """The windows in which a judge reads a case. Empty where it is shown the case's own state.

    A judge with a bound of its own reads the whole run, even in a study that cuts its packets.
    """
    settings, own_bound = study.all_tasks[case.record.task].cases, study.judges[judge].bound
    if not (case.run and settings.packet_fields) or (settings.long_runs == "cut" and not own_bound):
        return []
    return split_into_windows(case.run.read(), own_bound or settings.bound)
