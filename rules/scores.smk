rule score:
    input:
        unpack(answers),
    output:
        "results/{study}/scores.csv",
    log:
        "logs/{study}/score.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        code=code_digest("scoring"),
        settings=settings,
        mirror=MIRROR,
    script:
        "../scripts/score.py"


rule route:
    input:
        unpack(answers),
    output:
        multiext("results/{study}/routing", ".csv", ".parquet"),
    log:
        "logs/{study}/route.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        code=code_digest("scoring"),
        settings=settings,
        mirror=MIRROR,
    script:
        "../scripts/route.py"


rule article:
    input:
        unpack(answers),
        unpack(lambda wildcards: PROJECT.extended(wildcards.study)),
    output:
        "results/{study}/article.json",
        "results/{study}/scores.parquet",
        multiext("results/{study}/usage", ".csv", ".parquet"),
    log:
        "logs/{study}/article.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        code=code_digest("analysis"),
        settings=settings,
        mirror=MIRROR,
    script:
        "../scripts/article.py"


rule enforce:
    input:
        "results/{study}/article.json",
    output:
        "logs/{study}/required",
    log:
        "logs/{study}/enforce.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    script:
        "../scripts/enforce.py"
