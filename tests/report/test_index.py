"""The page that leads to every study."""

import re

import pandas as pd
from msgspec.structs import replace

import judgetrial
from judgetrial.analysis.article import read_article
from judgetrial.report.index import write_index
from support.project import settings


def index_of(folder, *articles, copies=()):
    write_index(list(articles), folder, copies)
    return (folder / "index.html").read_text("utf-8")


def advising_a_switch(article, saving):
    advice = replace(article.verdicts[0], use="cheap", reason="within_margin", saving_per_1000_usd=saving)
    return replace(article, verdicts=[advice])


def test_it_opens_with_the_first_study_and_its_answer(article_of, tmp_path):
    article = article_of("alone")
    body = index_of(tmp_path, article, article_of("pile")).split("</h1>")[1]
    text = " ".join(re.sub(r"<.+?>", " ", body).split())
    assert text.startswith(f"{article.title} jev agrees with the labels on 83.3% of 6 cases.")


def test_a_saving_is_in_dollars_or_else_in_strong_calls(article_of, tmp_path):
    article = article_of("simple")
    assert "It saves $1.25 per 1,000 cases." in index_of(tmp_path, advising_a_switch(article, 1.25))
    assert "It makes 100% fewer calls to luna." in index_of(tmp_path, advising_a_switch(article, None))


def test_a_published_copy_has_no_link_to_the_cases(article_of, tmp_path):
    page = index_of(tmp_path, article_of("alone"), article_of("pile"), copies={"alone"})
    assert re.findall(r'href="(\w+)/cases.html"', page) == ["pile"]
    assert "snakemake" not in index_of(tmp_path, article_of("alone"), copies={"alone"})


def test_a_rate_comes_first_with_a_link_to_the_labelling_page(project):
    judge = {"provider": "recorded", "file": "cases.csv", "answers": {"bad": {"probability": "p"}}}
    study = settings(
        questions={"bad": {"type": "noul", "instructions": "Is it bad?"}},
        judges={"thrifty": judge},
        labelling={"for": "rate", "n": 10},
    )
    project.write(study, [{"id": f"c{i}", "text": f"case {i}", "p": i / 40} for i in range(40)])
    project.build()
    results = project.layout().results
    page = index_of(results.parent, read_article(results / "article.json"))
    assert re.findall(r'class="lead">(.+?)[.<]', page)[0] == "There is no true rate yet"
    assert 'href="s/labelling/index.html"' in page
    assert (results / "labelling/index.html").exists()


def test_a_period_gives_its_alarm(project):
    def week(number, cheap):
        texts = [f"case {i} of week {number}" for i in range(60)]
        return pd.DataFrame({"id": range(60), "text": texts, "cheap": cheap, "strong": "yes"})

    first = {
        "cases": {"state": ["text"]},
        "questions": {"bad": {"type": "noul", "instructions": "Is it bad?"}},
        "judges": {
            "jev": {"provider": "recorded", "answers": {"bad": {"probability": "cheap"}}},
            "luna": {"provider": "recorded", "answers": {"bad": "strong"}},
        },
        "cascade": {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.9}},
    }
    judgetrial.run(first, week(1, 0.99), folder=project.root, name="one", live=True)
    judgetrial.run({"follows": "one", "audit": 1}, week(2, 0.01), folder=project.root, name="two", live=True)
    page = index_of(project.root, read_article(project.layout("two").results / "article.json"))
    assert '<p class="lead">Alarm, raised in two' in page
