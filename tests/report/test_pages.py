import html
import json
import math
import re
import shutil
import subprocess
import sys

import pytest
from msgspec.structs import replace

from judgetrial.analysis.article.quality import MetricRow
from judgetrial.analysis.metrics import metric_titles
from judgetrial.policy import Policy
from judgetrial.report.index import write_index
from judgetrial.report.pages import StudyPages
from judgetrial.report.summary import summary_html, verdict_lines


def text(article, section=None):
    """The Markdown report, or one section's body, without its escapes."""
    pages = StudyPages(article, "markdown")
    return str(pages.sections()[section] if section else pages.report()).replace("\\", "")


def with_verdict(article, **changes):
    return replace(article, verdicts=[replace(article.verdicts[0], **changes)])


def test_a_korean_report_has_no_english_sentence(any_article):
    page = text(replace(any_article, language="ko", metric_titles=metric_titles("ko")))
    for own in ("a second model", "Only a warm-up", "Is it", "snakemake report"):
        page = page.replace(own, "")
    assert "## 결론" in page
    assert re.findall(r"[a-z]{2,} [a-z]{2,} [a-z]{2,}", page) == []


def test_no_missing_value_shows_through(any_article):
    assert not re.search(r"\b(None|nan|null)\b", text(any_article))


def test_a_simple_study_has_only_the_sections_that_apply(article_of):
    names = list(StudyPages(article_of("simple"), "html").sections())
    assert names == [
        "verdict",
        "mistakes",
        "results",
        "trade_off",
        "confidence",
        "cost",
        "method",
        "limits",
        "provenance",
    ]


RECOMMENDED = {"use": "cascade", "reason": "within_margin"}


def test_the_verdict_sets_the_option_beside_the_reference_and_ranks_them(article_of):
    advice, detail, facts, table = text(article_of("simple"), "verdict").split("\n\n")
    assert advice == "**Use luna.**"
    assert detail == "No other option here is shown to be as good. luna is itself wrong on 3.3% of the cases."
    assert facts.splitlines() == [
        "- Switching to jev would save: 96.5% of the cost. Per 1,000 cases, jev costs $0.0322 less than luna alone.",
        "- Switching to jev would lose: 11.7 points of accuracy. "
        "On 60 labelled cases, jev was right on 85% and luna on 96.7%. "
        "Of the 30 cases labelled “no”, jev wrongly flagged 2 and luna 1. "
        "Of the 30 cases labelled “yes”, jev found 23 (recall 76.7%) and luna found 29.",
        "- How sure: the loss is not chance. "
        "The gap is too large to be chance, and may be past the margin of 5 points.",
    ]
    bound = math.ceil(1000 * article_of("simple").verdicts[0].options[1].loss.bound) / 10
    assert table.splitlines()[2:] == [
        "| luna (the strong judge) | 96.7% | 29/30 | 1/30 | – | $0.0334 |",
        f"| jev (worse) | 85% | 23/30 | 2/30 | {bound} | $0.00118 |",
    ]


@pytest.mark.parametrize(
    ("study", "changes", "phrase"),
    [
        (
            "simple",
            {"use": "undecided", "reason": "too_few_cases", "more_cases": 75},
            "about 75 more labelled",
        ),
        ("certified", RECOMMENDED | {"saving_per_1000_usd": None}, "saving is in calls"),
        ("certified", RECOMMENDED, "With 95% confidence, jev clears at most"),
        (
            "certified",
            RECOMMENDED | {"saving_per_1000_usd": 1.5},
            "the cascade costs $1.50 less than luna alone",
        ),
        (
            "simple",
            {"use": "undecided", "reason": "costs_more", "saving_per_1000_usd": -2},
            "$2.00 more than luna",
        ),
        # ln 0.05 / ln 0.95 is 58.4, and four of the eight development cases are defective.
        ("uncertified", {}, "at least 59 independent defective cases"),
        ("uncertified", {}, "it has 4, so 55 more are needed"),
        ("pile", {}, "agree with luna on at least 80% of these 150 cases: at most 30 differ"),
        ("shadow", {}, "No case has a label, so luna is the yardstick"),
        ("alone", {}, "not shown to do better than always giving the same answer"),
        ("partial", {}, "the run is incomplete"),
        ("wide", None, "over the 21 comparisons"),
    ],
)
def test_the_verdict_says_why(article_of, study, changes, phrase):
    article = article_of(study) if changes is None else with_verdict(article_of(study), **changes)
    assert phrase in text(article, "verdict")
    assert phrase not in text(replace(article, language="ko"), "verdict")


def test_a_cascade_that_breaks_its_bound_shows_what_it_did(article_of):
    article = with_verdict(article_of("certified"), use="undecided", reason="bound_exceeded")
    article.verdicts[0].options[1].standing = "bound_exceeded"
    assert "against a stated risk of 20%" in text(article, "verdict")


def test_a_study_without_a_headline_task_says_why_it_has_no_verdict(article_of):
    article = article_of("simple")
    article = replace(article, verdicts=[], tasks=[replace(article.tasks[0], headline=False, caveat="A toy")])
    assert re.search("gives no verdict.*outside the headline.*A toy", text(article, "verdict"), re.S)


def test_a_cascade_of_recorded_answers_is_never_called_live(article_of):
    article = article_of("certified")
    article.cascade.fresh_calls = False
    assert "hypothetical" in text(article, "verdict")
    assert "live cascade" not in text(article).lower()


def test_an_unknown_cost_is_not_zero(article_of):
    article = article_of("simple")
    article.judges[0].ledger.cost_usd = article.judges[0].cost_per_1000_usd = None
    assert "| jev | 60/60 | unknown | unknown |" in text(article, "cost")
    article.judges[1].ledger.cost_usd = article.judges[1].cost_per_1000_usd = None
    assert text(article, "cost").startswith("| Judge | Answered | Median time |")


def test_a_failure_stands_beside_the_accuracy(article_of):
    assert re.search(r"\| bad \| [^|]+/11; [^|]+; 1 failed\)", text(article_of("failing"), "results"))


@pytest.mark.parametrize(
    "phrase",
    [
        "never an approval",
        "| Live cascade | Replay (hypothetical) |",
        "nothing is known of their detection: rare",
        "Without the ambiguous cases",
        "| Identical repeat | injected |",
        "Defects newly cleared",
        "Kolmogorov",
        "Second labels, for 40 cases: a second model",
        "| next year | luna | input $0.10, output $0.50 |",
        "Not met: 1 of the study's 4 requirements",
        "different concurrency",
        "Sampling audit",
        "Cheapest match in hindsight",
    ],
)
def test_a_review_study_reports(article_of, phrase):
    assert phrase in text(article_of("rubric"))


def test_an_extending_study_lists_each_changed_case(article_of):
    article = article_of("extended")
    changed = [change.case for comparison in article.comparisons for change in comparison.changes]
    assert changed
    assert re.findall(r"\| (c\d+) \|", text(article, "comparison")) == changed


def test_a_long_table_is_capped_and_says_where_the_rest_is(article_of):
    # 21 questions in 20 teams make 420 rows.
    article = article_of("wide")
    article.cells += [replace(cell, group=f"team={team}") for cell in article.cells for team in range(20)]
    assert "Not shown: 120 more rows. See article.json" in text(article, "results")


def test_markup_stays_text_in_html(article_of):
    article = article_of("marked_up")
    page = StudyPages(article, "html").report()
    assert "<i>" not in page
    assert f"<h1>{html.escape(article.title)}</h1>" in page


def test_markup_stays_text_in_markdown(article_of):
    page = StudyPages(article_of("marked_up"), "markdown").report()
    escaped = r"\<i\>\_a\|\*b\*\</i\> \$x^{\$ \[l\](u) \&amp; \`c\`"
    assert {f"# {escaped}", rf"\# {escaped}", rf"- \- {escaped}", rf"- 1\. {escaped}"} <= set(
        page.splitlines()
    )
    assert "<i>" not in page


def test_a_stage_reports_its_own_tasks_with_their_caveat_and_approval(article_of):
    article = article_of("marked_up")
    article.stages[1].review = {
        "reviewer": "a model",
        "date": "2026-01-02",
        "scope": "all",
        "caveats": ["few"],
    }
    page = StudyPages(article, "markdown").stage(article.stages[1]).partition("## Limits")[0]
    assert [line.split(" | ")[0] for line in page.splitlines() if "/12; " in line] == ["| aside"]
    assert "Only a warm-up." in page
    assert "approved by a model on 2026-01-02. Scope: all. Caveats: few." in page


def test_development_and_evaluation_stages_keep_their_cases_apart(article_of):
    article = article_of("certified")
    pages = {stage.name: StudyPages(article, "markdown").stage(stage) for stage in article.stages}
    assert [set(re.findall(r"\(\d+/(\d+);", pages[name])) for name in ("dev", "0")] == [{"100"}, {"60"}]


def test_the_index_leads_to_each_study_and_counts_its_calls(article_of, tmp_path):
    write_index([article_of("alone"), article_of("pile")], tmp_path)
    page, ledger = (
        (tmp_path / "index.html").read_text("utf-8"),
        json.loads((tmp_path / "ledger.json").read_bytes()),
    )
    links = set(re.findall(r'href="(.+?)"', page))
    assert {"alone/report.html", "alone/cases.html", "pile/routing.csv"} <= links
    assert "alone/routing.csv" not in links
    assert "jev agrees with the labels on 83.3% of 6 cases." in page
    assert ledger["calls"] == 6 + article_of("pile").cascade.live.total_calls
    assert f"{ledger['calls']} calls, each counted once" in page


def test_modelled_costs_and_unattested_models_are_said_to_be_so(article_of):
    article = with_verdict(article_of("simple"), use="cheap", reason="within_margin")
    article.judges[1].cost_is_modelled, article.judges[1].resolved_models = True, []
    assert all("The cost of luna is modelled" in text(article, name) for name in ("verdict", "cost"))
    assert "gpt-5.6-luna (openai; model not attested)" in text(article, "method")


def test_a_restored_study_lists_what_its_import_found(article_of):
    article = article_of("alone")
    article.provenance.restored = {"attempts without a reply": 3}
    assert "| attempts without a reply | 3 |" in text(article, "provenance")


def test_every_page_closes_each_html_element_that_it_opens(any_article):
    pages = StudyPages(any_article, "html")
    for page in (pages.report(), pages.summary(), *map(pages.stage, any_article.stages)):
        opened = re.findall(r"<(?!meta|link|img)(\w+)[ >]", page)
        assert sorted(opened) == sorted(re.findall(r"</(\w+)>", page))


def test_markdown_headings_go_one_level_deeper_with_each_fold(article_of):
    lines = text(article_of("rubric")).splitlines()
    assert {"## Method", "### Labels", "#### Disagreements between the labellers"} <= set(lines)


def test_a_line_break_in_users_text_starts_no_markdown_block(article_of):
    article = replace(article_of("alone"), caveats=["one\n\n# two\n    three"])
    assert r"- one \# two three" in StudyPages(article, "markdown").report().splitlines()


def test_a_judge_named_like_a_column_keeps_its_own_column(article_of):
    article = article_of("alone")
    article.cells = [replace(cell, judge="question") for cell in article.cells]
    assert text(article, "results").startswith("| Question | question | Always the commonest label |")


@pytest.mark.parametrize("study", ["simple", "rubric", "partial"])
def test_the_plain_verdict_is_the_reports_first_section(article_of, study):
    article = article_of(study)
    lines = [line for line in text(article, "verdict").splitlines() if line and not line.startswith("|")]
    assert verdict_lines(article) == [line.strip("*->").strip() for line in lines]


def test_the_notebook_summary_has_the_verdict_and_the_main_table_as_text(article_of):
    article = article_of("marked_up")
    fragment = summary_html(article)
    assert verdict_lines(article)[0] in html.unescape(fragment)
    assert "Always the commonest label" in fragment
    assert not re.search("<i>|<html|<body| id=", fragment)


def test_the_summary_imports_no_plotting_library():
    code = "import sys, judgetrial.report.summary; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_korean_verdict_is_drawn_in_the_pages_own_font(article_of):
    from playwright.sync_api import sync_playwright

    report = StudyPages(replace(article_of("alone"), language="ko"), "html").report()
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page(
            offline=True
        )
        page.set_content(report)
        letters = re.findall("[가-힣]", page.inner_text(".lead"))
        tools = page.context.new_cdp_session(page)
        root = tools.send("DOM.getDocument")["root"]["nodeId"]
        tools.send("CSS.enable")
        lead = tools.send("DOM.querySelector", {"nodeId": root, "selector": ".lead"})
        fonts = tools.send("CSS.getPlatformFontsForNode", lead)["fonts"]
    assert [font["glyphCount"] for font in fonts if font["isCustomFont"]] == [len(letters)]


def test_a_metric_that_the_report_does_not_know_is_shown_folded_with_its_title(article_of):
    article = article_of("simple")
    of = {"task": article.tasks[0].name, "question": "bad", "condition": "", "label": "", "cases": 60}
    article.metric_titles["luck"] = "Beginner's <luck>"
    article.metrics += [
        MetricRow(**of, judge="jev", metric="luck", value=-0.25, low=-0.5, high=0.125),
        MetricRow(**of, judge="luna", metric="luck", value=3.0, low=None, high=None),
    ]
    table = text(article, "results").partition("All metrics")[2].partition("#")[0]
    assert "| Question | Metric | Label | jev | luna |" in table
    assert "| bad | Beginner's <luck> |  | −0.250 (−0.500 to 0.125; 60 cases) | 3.000 (60 cases) |" in table
    assert "| bad | Recall | yes |" in table
    assert "Accuracy" not in table
    assert "<details><summary>All metrics</summary>" in StudyPages(article, "html").report()


def test_a_policy_kind_that_the_report_does_not_know_is_described_by_its_own_names(article_of, monkeypatch):
    article = article_of("certified")
    cascade = article.cascade
    monkeypatch.setattr(
        Policy, "describe", lambda self, language, first, then: [f"{first} defers to {then}."]
    )
    monkeypatch.setattr(Policy, "thresholds", {"defer": 0.5, "drop": None})
    cascade.origin = "voted"
    cascade.policy.bounds["lateness"] = cascade.policy.bounds["false_clear"]
    cascade.live.routes["defer"] = 7
    section = text(article, "cascade")
    assert section.startswith(
        "jev defers to luna.\n\n- The threshold for “defer” is 0.5.\n- No threshold was certified for “drop”."
    )
    assert "| lateness | 20% |" in section
    assert "| defer | 7 | 0 |" in section
    assert "never an approval" not in section
    assert "the rate of lateness by jev is at most" in text(with_verdict(article, **RECOMMENDED), "verdict")


def test_only_a_judge_on_this_machine_brings_the_note_on_its_uncosted_time(article_of):
    article = article_of("alone")
    assert "is not costed" not in text(article, "cost")
    article.judges[0].runs_locally = True
    assert "is not costed" in text(article, "cost")


def test_a_report_that_links_to_cases_says_which_command_writes_them(article_of):
    article, command = article_of("simple"), "snakemake --cores 4 --config studies=simple"
    assert command in StudyPages(article, "html").report()
    assert command not in StudyPages(article, "html", has_cases=False).report()
