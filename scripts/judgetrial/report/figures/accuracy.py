"""The figures of how often judges are right: accuracy, differences in it, and the detection of defects."""

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.quality import Contrast, Detection
from judgetrial.common.grouping import grouped
from judgetrial.report.figures.layout import Content
from judgetrial.report.figures.row_chart import (
    Row,
    RowChart,
    RowGroup,
    fit_to_page,
    rate_row,
    values_and_zero,
)
from judgetrial.report.figures.scales import scale_covering, share_scale
from judgetrial.report.figures.style import CASCADE, INK, NEUTRAL, SeriesStyle, judge_style
from judgetrial.report.sections.development import split_footnote
from judgetrial.report.sections.quality import detection_rows
from judgetrial.report.view import View
from judgetrial.report.words import points


def accuracy(view: View) -> Content | None:
    """Show each judge's accuracy on each question, beside that of always giving the commonest label."""
    article, say = view.article, view.say
    cells = [cell for cell in article.main_cells() if cell.accuracy.of]
    if not cells:
        return None
    cells.sort(key=lambda cell: cell.task not in view.headline)
    groups = []
    for topic, its_cells in grouped(cells, lambda cell: (cell.task, cell.question, cell.condition)).items():
        rows = [rate_row(cell.judge, judge_style(article, cell.judge), cell.accuracy) for cell in its_cells]
        groups.append(RowGroup(view.topic(*topic), rows, reference=its_cells[0].commonest_label_share))
    shown, omitted = fit_to_page(groups, say)
    footnotes = [
        say("footnote.accuracy"),
        *split_footnote(view),
        *omitted,
        *view.cautions("different_tasks"),
        *view.task_notes(cell.task for cell in cells),
    ]
    return Content([RowChart(shown, share_scale(say("axis.accuracy")))], footnotes)


def differences(view: View) -> Content | None:
    """Show the paired differences in accuracy between judges, and between conditions."""
    article, say = view.article, view.say
    if not article.contrasts:
        return None
    contrasts = sorted(
        article.contrasts, key=lambda each: (each.task not in view.headline, each.between != "judges")
    )
    groups = []
    by_topic = grouped(contrasts, lambda each: (each.task, each.question, each.between))
    for (task, question, between), its_contrasts in by_topic.items():
        heading = view.topic(task, question)
        if between == "conditions":
            heading = say("axis.conditions", topic=heading)
        rows = [_difference_row(article, contrast) for contrast in its_contrasts]
        groups.append(RowGroup(heading, rows, reference=0))
    shown, omitted = fit_to_page(groups, say)
    scale = scale_covering(
        say("axis.difference"),
        [*values_and_zero(shown), -0.01, 0.01],
        lambda difference: points(difference).removesuffix(".0"),
    )
    footnotes = [
        say("footnote.differences"),
        *split_footnote(view),
        *omitted,
        *view.task_notes(each.task for each in contrasts),
    ]
    return Content([RowChart(shown, scale)], footnotes)


def _difference_row(article: Article, contrast: Contrast) -> Row:
    label = f"{contrast.right} − {contrast.left}"
    if contrast.within:
        label = f"{contrast.within}: {label}"
    style = SeriesStyle(INK, "o") if contrast.between == "judges" else judge_style(article, contrast.within)
    paired = contrast.paired
    return Row(label, style, paired.difference, points(paired.difference), paired.interval)


def detection(view: View) -> Content | None:
    """Show the defects that each judge, check and cascade detects, and its false alarms.

    Without labels, show the share that it flags. Development cases are shown only if there are no others.
    """
    say = view.say
    results = [result for result in detection_rows(view) if not result.without_ambiguous]
    results = [result for result in results if result.split != "dev"] or results
    groups = []
    for (task, split), its_results in grouped(results, lambda result: (result.task, result.split)).items():
        labelled = any(result.detection.of or result.false_alarms.of for result in its_results)
        for measure in ("detection", "false_alarms") if labelled else ("flagged",):
            rows = [
                rate_row(view.detector(result), _detector_style(view.article, result), rate)
                for result in its_results
                if (rate := getattr(result, measure)).of
            ]
            if rows:
                names = (say(f"axis.{measure}"), view.topic(task), say.term(split))
                groups.append(RowGroup(" · ".join(filter(None, names)), rows))
    if not groups:
        return None
    shown, omitted = fit_to_page(groups, say)
    footnotes = [say("footnote.intervals"), *omitted, *view.task_notes(result.task for result in results)]
    return Content([RowChart(shown, share_scale(say("axis.share")))], footnotes)


def _detector_style(article: Article, result: Detection) -> SeriesStyle:
    if result.source == "judge":
        return judge_style(article, result.name)
    return NEUTRAL if result.source == "check" else CASCADE
