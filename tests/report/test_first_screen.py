"""What a report shows before anything is unfolded, and where its links lead."""

import shutil
from functools import cache
from html.parser import HTMLParser
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import pytest
from msgspec.structs import replace

import judgetrial
from judgetrial.analysis.article import read_article
from judgetrial.analysis.article.cascade import Shift
from judgetrial.report.index import write_index
from judgetrial.report.pages import StudyPages
from judgetrial.report.summary import brief_lines, verdict_lines
from support import CHECKOUT
from support.project import Project

ONE_QUESTION = ["mmlu", "agent-runs", "answer-pairs"]


class Page(HTMLParser):
    """A report's unfolded text, tables and figures, and all of its links and table columns."""

    def __init__(self, markup):
        super().__init__()
        self.open_tags, self.shown, self.links, self.tables = [], [], [], []
        self.shown_tags = []
        self.feed(markup)
        self.text = " ".join(" ".join(self.shown).split())

    @property
    def is_shown(self):
        folds = self.open_tags.count("details") - self.open_tags.count("summary")
        return "main" in self.open_tags and not folds

    def handle_starttag(self, tag, attributes):
        if self.is_shown:
            self.shown_tags.append(tag)
        if tag not in ("meta", "link", "img"):
            self.open_tags.append(tag)
        if tag == "a":
            self.links.append({"address": dict(attributes)["href"], "text": ""})
        elif tag == "table":
            self.tables.append([])
        elif tag == "tr" and "tbody" in self.open_tags:
            self.tables[-1].append([])
        elif tag == "td":
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        assert self.open_tags.pop() == tag

    def handle_data(self, data):
        if self.is_shown:
            self.shown.append(data)
        if "a" in self.open_tags:
            self.links[-1]["text"] += data
        if "td" in self.open_tags:
            self.tables[-1][-1][-1] += data


def page_of(article, **options):
    return Page(StudyPages(article, "html", {"options": b"", "accuracy": b""}, **options).report())


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """Gives the results folder of a shipped study, which is built when it is first asked for."""
    project = Project(tmp_path_factory.mktemp("shipped"))

    @cache
    def build(name):
        shutil.copytree(CHECKOUT / "resources" / "studies" / name, project.layout(name).folder)
        project.build(name)
        return project.layout(name).results

    return build


@pytest.mark.parametrize("name", ONE_QUESTION)
def test_one_question_takes_at_most_400_words_three_tables_and_one_figure(shipped, name):
    page = page_of(read_article(shipped(name) / "article.json"))
    assert 100 < len(page.text.split()) <= 400
    assert 1 <= page.shown_tags.count("table") <= 3
    assert page.shown_tags.count("figure") == 1


@pytest.mark.parametrize("name", [*ONE_QUESTION, "korean-figures"])
def test_no_column_is_wholly_unknown(shipped, name):
    page = page_of(read_article(shipped(name) / "article.json"))
    columns = [set(column) for table in page.tables for column in zip(*table, strict=True)]
    assert len(columns) > 20
    assert [column for column in columns if column <= {"unknown", "–", ""}] == []


def test_the_answer_is_in_plain_words_with_like_beside_like(shipped):
    article = read_article(shipped("mmlu") / "article.json")
    advice, _, saves, loses, sure, *_ = verdict_lines(article)
    assert advice == "Use the cascade: gpt-4o-mini first, then gpt-4o where needed."
    assert saves.startswith("Saves: 41.3% of the cost.")
    assert loses.endswith("the cascade was right on 83.2% and gpt-4o on 83.6%.")
    assert "loses at most 1.5 points" in sure
    # gpt-4o is right on 82.9% of all cases, with the development ones.
    assert "82.9%" not in page_of(article).text
    assert "certified" not in page_of(article).text


def test_without_prices_the_saving_is_in_strong_calls(shipped):
    article = read_article(shipped("agent-runs") / "article.json")
    assert "would save: 40.8% of the strong calls" in brief_lines(article)[1]
    section = StudyPages(article, "markdown").sections()["cascade"]
    assert "| Fewer strong calls | 40.8% |" in section
    assert "unknown" not in section and "$0" not in section


@pytest.mark.parametrize(("name", "counts"), [("mmlu", 5), ("agent-runs", 3), ("answer-pairs", 6)])
def test_a_judges_count_of_errors_leads_to_as_many_cases(shipped, name, counts):
    scores = pd.read_csv(shipped(name) / "scores.csv", dtype=str, keep_default_na=False)
    wrong = scores.query("prediction != gold and variant == ''")
    checked = 0
    for link in page_of(read_article(shipped(name) / "article.json")).links:
        view = {key: value for key, [value] in parse_qs(urlsplit(link["address"]).fragment).items()}
        if view.pop("mistake", None) and view["judge"] != "cascade":
            chosen = wrong[(wrong[list(view)] == pd.Series(view)).all(axis="columns")]
            assert chosen["case"].nunique() == int(link["text"])
            checked += 1
    assert checked == counts


def test_a_pile_says_why_its_audit_found_more_than_may_differ_and_where_the_answers_are(article_of):
    article = article_of("pile")
    article.verdicts = [replace(article.verdicts[0], use="cascade", reason="within_margin", about="cascade")]
    text = page_of(article).text
    assert "at most 30 differ" in text
    assert (
        "Those cases took the answer of luna, so they are not among the final answers that may differ" in text
    )
    assert "The final answer for each case is in routing.csv" in text


def test_a_published_copy_links_to_no_case(article_of):
    article = article_of("certified")
    whole, copy = page_of(article), page_of(article, has_cases=False)
    assert {"cases.html", "../index.html", "routing.csv"} <= {link["address"] for link in whole.links}
    assert [link for link in copy.links if "cases.html" in link["address"]] == []
    assert copy.tables == whole.tables


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"withdrawn": "agreement_fell"}, "its bound is withdrawn"),
        ({"unchecked": "source_missing"}, "The bound is unchecked"),
        ({"shift": Shift(distance=0.4, p=0.001, shifted=True)}, "Scores have shifted"),
    ],
)
def test_a_doubt_about_the_policy_is_never_folded(article_of, changes, phrase):
    article = article_of("certified")
    article.cascade = replace(article.cascade, **changes)
    assert phrase in page_of(article).text
    assert phrase in " ".join(brief_lines(article))


def test_warnings_and_caveats_are_never_folded(article_of):
    article = replace(article_of("rubric"), warnings=["incomplete", "chosen_labels"], caveats=["A toy"])
    text = page_of(article).text
    for phrase in (
        "run is incomplete",
        "only of the labelled cases",
        "Not met: 1",
        "detection: rare",
        "A toy.",
    ):
        assert phrase in text


def test_a_brief_answer_keeps_the_warning_about_a_lone_judge(article_of):
    assert "Do not rely on it yet" in " ".join(brief_lines(article_of("alone")))


def test_judges_that_only_guess_are_not_said_to_lose_nothing(article_of):
    article = article_of("simple")
    article.verdicts = [replace(article.verdicts[0], use="undecided", reason="no_better_than_guessing")]
    text = page_of(article).text
    assert "Deploy neither" in text and "would lose" not in text


def test_the_recommended_option_is_not_folded_among_many(article_of):
    article = article_of("simple")
    verdict = article.verdicts[0]
    verdict.use, verdict.reason = "cheap", "within_margin"
    verdict.options[1:1] = [replace(verdict.options[1], name=f"other{n}") for n in range(20)]
    assert "jev Recommended" in page_of(article).text


@pytest.mark.slow
def test_every_link_of_a_report_from_python_leads_somewhere(tmp_path):
    study = tmp_path / "resources" / "studies" / "agent-runs"
    shutil.copytree(CHECKOUT / "resources" / "studies" / "agent-runs", study)
    report = judgetrial.run(study).report()
    paths = {unquote(urlsplit(link["address"]).path) for link in Page(report.read_text("utf-8")).links}
    assert {"cases.html", "../index.html", "scores.csv"} <= paths
    assert [path for path in paths if not (report.parent / path).exists()] == []


@pytest.mark.slow
def test_the_terminal_ends_with_the_reports_answer_but_not_after_a_plan(project):
    shutil.copytree(
        CHECKOUT / "resources" / "studies" / "answer-pairs", project.layout("answer-pairs").folder
    )
    chosen = ("--cores", "1", "--config", "studies=answer-pairs")
    said = project.snakemake("report", *chosen)
    answer = verdict_lines(read_article(project.layout("answer-pairs").results / "article.json"))
    assert "\n".join([*answer, "Report: results/answer-pairs/report.html"]) in said
    assert answer[0] not in project.snakemake("plan", *chosen)


def test_recall_is_never_given_without_the_false_alarms(shipped):
    verdict = StudyPages(read_article(shipped("review-pilot") / "article.json"), "markdown").sections()[
        "verdict"
    ]
    assert "Of the 6 cases labelled “clean”, the cascade wrongly flagged 6 and smollm 6." in verdict
    assert "| “Yes” or defects found | False alarms |" in verdict
    assert "| 41.7% | 5/6 | 6/6 |" in verdict


def test_a_strong_judge_that_may_only_guess_is_marked_like_a_cheap_one(shipped):
    guessing, telling = (
        page_of(read_article(shipped(name) / "article.json")) for name in ("review-pilot", "mmlu")
    )
    assert "smollm the strong judge, not shown to beat guessing" in guessing.text
    assert "guessing" not in telling.text


def test_a_table_of_verdicts_stresses_neither_sides_accuracy(shipped):
    verdict = StudyPages(read_article(shipped("korean-figures") / "article.json"), "html").sections()[
        "verdict"
    ]
    assert '<td class="n">jev 80%</td><td class="n">luna 88%</td>' in verdict


@pytest.mark.parametrize(
    ("name", "ground"),
    [
        ("answer-pairs", "skywork-27b, would lose 6.6 points of accuracy."),
        ("agent-runs", "17.4 points on “no” cases."),
    ],
)
def test_the_index_says_why_an_option_was_rejected(shipped, tmp_path, name, ground):
    write_index([read_article(shipped(name) / "article.json")], tmp_path)
    page = (tmp_path / "index.html").read_text("utf-8")
    assert "<p>No other option here is shown to be as good. The closest, " in page
    assert ground in page


def test_a_labeller_is_named_only_where_there_are_labels(article_of):
    without, labelled = (
        StudyPages(replace(article_of(name), labelled_by="Ann"), "markdown").report()
        for name in ("shadow", "simple")
    )
    assert "Ann" not in without
    assert "Labels: Ann." in labelled
