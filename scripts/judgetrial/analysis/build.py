"""Puts the parts of the article together."""

from judgetrial import __version__
from judgetrial.analysis import changes, quality, study_info
from judgetrial.analysis.article import Article, LaterLabelsInfo, Provenance, TradeOff
from judgetrial.analysis.cascades import cascade_info
from judgetrial.analysis.detection import Source, detection
from judgetrial.analysis.labelling import label_review
from judgetrial.analysis.ledgers import entries
from judgetrial.analysis.measures import grouped
from judgetrial.analysis.passes import Passes
from judgetrial.analysis.requirements import requirements
from judgetrial.analysis.trade_offs import trade_offs
from judgetrial.analysis.verdicts import verdict
from judgetrial.cascade.routing import Routed
from judgetrial.common.records import FORMAT
from judgetrial.evidence.seal import checksums
from judgetrial.policy import Policy
from judgetrial.scoring.results import Results
from judgetrial.scoring.routes import routed
from judgetrial.stats.bootstrap import RESAMPLES


def build_article(results: Results, policy: Policy | None, extended: Results | None) -> Article:
    study, manifest, layout = results.study, results.manifest, results.loaded.layout
    passes, earlier = Passes(results), [Passes(extended)] if extended else []
    review = label_review(passes)
    ambiguous = {case.id for case in manifest.cases if case.ambiguous} | set(
        review.ambiguous if review else ()
    )
    found = grouped(results.evaluations(), lambda pair: pair[0].judge)
    by_judge = {name: [response for _, response in found[name]] for name in study.judges if name in found}
    judges, tasks = (
        list(study_info.judge_infos(passes, by_judge)),
        list(study_info.task_infos(passes, ambiguous)),
    )

    cascade = None
    routes: dict[Source, list[Routed]] = {}
    if study.cascade:
        live, replay = [] if study.cascade.shadow else routed(results, policy), routed(results, policy, "")
        cascade = cascade_info(passes, policy, live, replay)
        routes = {"cascade": live, "replay": replay if cascade.replayed else []}

    verdicts, curves = [], list[TradeOff]()
    for topic in (topic for topic in passes.topics() if passes.headline(topic.task)):
        verdicts.append(verdict(passes, topic, cascade, routes.get("cascade", [])))
        curves += trade_offs(passes, topic, policy)

    scores = quality.first_scores(passes)
    flips, flip_contrasts = changes.flips(passes)
    article = Article(
        format=FORMAT,
        study=layout.name,
        title=study.title or layout.name,
        description=study.description,
        language=study.language,
        labelled_by=study.labelled_by,
        credits=study.credits,
        caveats=study.caveats,
        warnings=study_info.cautions(judges, tasks),
        verdicts=list(filter(None, verdicts)),
        judges=judges,
        tasks=tasks,
        stages=list(study_info.stage_infos(passes)),
        cells=list(quality.cells(passes, scores)),
        contrasts=list(quality.contrasts(passes, scores)),
        summary=quality.summary(passes, scores),
        flips=flips,
        flip_contrasts=flip_contrasts,
        detection=list(detection(passes, routes, ambiguous)),
        cascade=cascade,
        trade_offs=curves,
        label_review=review,
        later_labels=[
            LaterLabelsInfo(s.by, n) for s, n in zip(study.later_labels, results.later_labelled, strict=True)
        ],
        comparisons=[comparison for before in earlier for comparison in changes.comparisons(passes, before)],
        examples=study_info.examples(passes, *earlier),
        ledger=entries(
            study, layout.name, {name: study_info.calls_of(own) for name, own in by_judge.items()}
        ),
        repricings=study.model_dump(include={"repricings"}, exclude_none=True)["repricings"],
        requirements=[],
        provenance=Provenance(
            manifest.sha256,
            checksums(layout),
            list({s.sha256: s for s in (*manifest.sources, *results.sources.records.values())}.values()),
            manifest.restored,
            study.seed,
            RESAMPLES,
            __version__,
        ),
    )
    article.requirements = list(requirements(study.require, article))
    return article
