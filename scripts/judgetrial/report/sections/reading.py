"""How much of the long runs each judge was shown."""

from judgetrial.report.view import View


def cut_runs(view: View) -> list[str]:
    """Warn of each judge that saw only a part of some runs, and say how much it saw."""
    lines = []
    for each in view.article.reading:
        if not each.cut:
            continue
        line = view.say(
            "reading.cut",
            judge=each.judge,
            cut=f"{each.cut:,}",
            cases=f"{each.cases:,}",
            mean=f"{each.mean_read:.1%}",
            least=f"{each.least_read:.1%}",
        )
        if each.cleared:
            line += " " + view.say("reading.cleared", cleared=f"{each.cleared:,}")
        lines.append(line)
    return lines


def windowed_runs(view: View) -> list[str]:
    """Say how many runs each judge was sent in windows."""
    return [
        view.say(
            "reading.windowed",
            judge=each.judge,
            windowed=f"{each.windowed:,}",
            cases=f"{each.cases:,}",
            windows=f"{each.windows:,}",
        )
        for each in view.article.reading
        if each.windowed
    ]
