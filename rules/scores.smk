rule score:
    """The scored tables."""
    input:
        inputs_of("score"),
    output:
        **outputs_of("score"),
    log:
        "logs/{study}/score.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        job=params_of("score"),
        sources=sources_digest,
        evidence=evidence_digest,
    script:
        "../scripts/step.py"


rule article:
    """The metrics and the verdict."""
    input:
        inputs_of("article"),
    output:
        **outputs_of("article"),
    log:
        "logs/{study}/article.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        job=params_of("article"),
        sources=sources_digest,
    script:
        "../scripts/step.py"


rule published:
    """Fails where a study's results are not the published ones."""
    input:
        inputs_of("published"),
    output:
        **outputs_of("published"),
    log:
        "logs/{study}/published.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("published"),
        sources=sources_digest,
    script:
        "../scripts/step.py"


rule enforce:
    """Fails where a study does not meet its `require` thresholds."""
    input:
        inputs_of("enforce"),
    output:
        touch(outputs_of("enforce")["done"]),
    log:
        "logs/{study}/enforce.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("enforce"),
    script:
        "../scripts/step.py"
