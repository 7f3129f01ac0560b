"""The page that leads to every study."""

import re

from msgspec.structs import replace

from judgetrial.report.index import write_index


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
