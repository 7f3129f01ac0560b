"""Puts the parts of the article together."""

from pathlib import Path

import pandas as pd

from judgetrial import __version__
from judgetrial.analysis import changes, study_info
from judgetrial.analysis.advice.verdict import verdict
from judgetrial.analysis.article import Article
from judgetrial.analysis.article.cascade import TradeOff
from judgetrial.analysis.article.study import LaterLabelsInfo, Provenance
from judgetrial.analysis.article.verdict import Verdict
from judgetrial.analysis.cascades import cascade_info
from judgetrial.analysis.contrasts import contrasts, summary
from judgetrial.analysis.detection import Source, detection
from judgetrial.analysis.development import wording_comparisons
from judgetrial.analysis.drawn_labels import without_drawn_labels
from judgetrial.analysis.labellers import label_review, raters
from judgetrial.analysis.ledgers import ledger_entries
from judgetrial.analysis.metrics import metric_rows, metric_titles, metrics_frame
from judgetrial.analysis.metrics.answer_sets import answer_sets
from judgetrial.analysis.metrics.confusion import confusion_matrix
from judgetrial.analysis.metrics.raters import people_rows
from judgetrial.analysis.quality import cells
from judgetrial.analysis.rates.estimates import true_rates
from judgetrial.analysis.rates.table import rates_frame
from judgetrial.analysis.requirements import requirements
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.analysis.trade_offs import trade_offs
from judgetrial.common.files import write_json
from judgetrial.common.frame_files import write_table
from judgetrial.common.records import FORMAT
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cascade import route_cases
from judgetrial.scoring.tables import ScoredTables
from judgetrial.stats.bootstrap import RESAMPLES
from judgetrial.study.load import LoadedStudy, load_study
from judgetrial.study.schema import CASCADE


def build_article(
    loaded: LoadedStudy,
    tables: ScoredTables,
    policy: Policy | None,
    extended: ScoredTables | None,
    policy_source: ScoredTables | None = None,
) -> Article:
    """Compute every number of a study's report from its scored tables, and those of the study that it extends.

    `policy_source` holds the tables of the study that fitted a reused policy.
    """
    study, facts = loaded.study, tables.facts
    scored = without_drawn_labels(ScoredStudy(study, tables))
    earlier = [_other_study(loaded, extended)] if extended else []
    judges, tasks = list(study_info.judge_infos(scored)), list(study_info.task_infos(scored))

    cascade = None
    routed: dict[Source, pd.DataFrame] = {}
    if study.cascade:
        replay = route_cases(policy, scored.cascade_cases(""), study.seed)
        live = replay.head(0)
        if not study.cascade.shadow:
            live = route_cases(policy, scored.cascade_cases(CASCADE), study.seed)
        source = _other_study(loaded, policy_source) if policy_source else None
        cascade = cascade_info(scored, policy, live, replay, source)
        routed = {"cascade": live, "replay": replay} if cascade.replayed else {"cascade": live}

    verdicts: list[Verdict] = []
    curves: list[TradeOff] = []
    for topic in scored.topics():
        if scored.is_headline(topic.task):
            # A period's answer is its alarm.
            routes = routed.get("replay" if cascade and cascade.shadow else "cascade")
            if not study.follows and (advice := verdict(scored, topic, cascade, routes)):
                verdicts.append(advice)
            curves += trade_offs(scored, topic, policy)

    answered = answer_sets(scored, routed.get("cascade"))
    flips, flip_contrasts = changes.flips(scored)
    detection_by_split, detection_by_group = detection(scored, routed)
    later_labels = zip(study.later_labels, facts.later_labelled, strict=True)
    article = Article(
        format=FORMAT,
        study=facts.name,
        title=study.title or facts.name,
        description=study.description,
        language=study.language,
        labelled_by=study.labelled_by,
        credits=study.credits,
        caveats=study.caveats,
        warnings=study_info.cautions(judges, tasks),
        verdicts=verdicts,
        judges=judges,
        tasks=tasks,
        stages=list(study_info.stage_infos(scored)),
        cells=list(cells(scored)),
        metrics=[*metric_rows(answered), *people_rows(scored)],
        confusions=list(filter(None, map(confusion_matrix, answered))),
        metric_titles=metric_titles(study.language),
        contrasts=list(contrasts(scored)),
        summary=summary(scored),
        flips=flips,
        flip_contrasts=flip_contrasts,
        detection=detection_by_split,
        group_detection=detection_by_group,
        cascade=cascade,
        trade_offs=curves,
        label_review=label_review(scored),
        raters=list(raters(scored)),
        undeclared_swaps=list(study_info.unmapped_swaps(study)),
        later_labels=[LaterLabelsInfo(source.by, cases) for source, cases in later_labels],
        comparisons=[comparison for before in earlier for comparison in changes.comparisons(scored, before)],
        examples=study_info.examples(scored, *earlier),
        ledger=list(ledger_entries(study, tables.calls)),
        repricings=study.model_dump(include={"repricings"}, exclude_none=True)["repricings"],
        requirements=[],
        wordings=list(wording_comparisons(scored)),
        has_review_queue=study.has_review_queue,
        earlier_looks=facts.earlier_looks,
        rates=list(true_rates(scored)),
        reading=facts.reading,
        provenance=Provenance(
            manifest=facts.manifest,
            files=facts.checksums,
            sources=facts.sources,
            restored=facts.restored,
            seed=study.seed,
            resamples=RESAMPLES,
            version=__version__,
            changes=facts.changes,
            outdated=facts.outdated,
        ),
    )
    article.requirements = list(requirements(study.require, article, answered))
    return article


def _other_study(loaded: LoadedStudy, tables: ScoredTables) -> ScoredStudy:
    """Put another study's tables together with its settings."""
    return without_drawn_labels(ScoredStudy(load_study(loaded.layout.of(tables.facts.name)).study, tables))


def write_article(article: Article, folder: Path) -> None:
    """Write `article.json` and the tables of metrics and rates into a study's results."""
    write_json(folder / "article.json", article)
    write_table(metrics_frame(article), folder, "metrics")
    write_table(rates_frame(article), folder, "rates")
