from judgetrial.importers.published import compared_scores


rule published:
    """Fails where a study's results are not the published ones."""
    input:
        article="results/{study}/article.json",
        scores=of_study(lambda study: compared_scores(study.loaded)),
    output:
        "logs/{study}/published",
    log:
        "logs/{study}/published.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        code=code_digest("analysis"),
        settings=settings,
    script:
        "../scripts/published.py"
