"""The figure of what real answers look like."""

from judgetrial.analysis.article.study import Example
from judgetrial.report.figures.layout import Content, Gap, Paragraph, Part, Rule, Stack
from judgetrial.report.figures.row_chart import Row, RowChart, RowGroup
from judgetrial.report.figures.scales import share_scale
from judgetrial.report.figures.style import judge_style
from judgetrial.report.view import View
from judgetrial.report.words import Words, percent

MAX_OPTIONS = 8


def answers(view: View) -> Content | None:
    """Show an answer that is a set of probabilities beside one that is written text."""
    say, examples = view.say, view.article.examples
    if not examples:
        return None
    parts: list[Part] = []
    for example in examples:
        if example.probabilities:
            parts.append(_probability_chart(view, example.judge, example.probabilities))
        else:
            parts.append(_written_answer(example, say))
    return Content(parts, [say("footnote.answers", e=examples[0])])


def _probability_chart(view: View, judge: str, probabilities: dict[str, float]) -> RowChart:
    style = judge_style(view.article, judge)
    likeliest = sorted(probabilities, key=lambda label: -probabilities[label])[:MAX_OPTIONS]
    rows = [Row(label, style, probabilities[label], percent(probabilities[label])) for label in likeliest]
    group = RowGroup(view.say("axis.probabilities", name=judge), rows)
    return RowChart([group], share_scale(view.say("axis.probability")), bars=True)


def _written_answer(example: Example, say: Words) -> Stack:
    return Stack(
        [
            Paragraph(say("axis.written", name=example.judge), weight="bold"),
            Rule(),
            Paragraph(example.written or "", max_lines=6),
            Rule(),
            Paragraph(say("axis.read_as", label=example.label)),
            Gap(8),
        ]
    )
