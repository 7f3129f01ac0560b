rule manifest:
    input:
        of_study(lambda study: study.sources),
    output:
        manifest="results/{study}/manifest.json",
        requests=directory("results/{study}/requests"),
        texts="results/{study}/case-text.jsonl",
        recorded="results/{study}/recorded-answers.jsonl",
    log:
        "logs/{study}/manifest.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        code=code_digest("importers"),
        sources=of_study(lambda study: [study.sources_digest, files_digest(study.frozen_files)]),
        mirror=MIRROR,
    script:
        "../scripts/manifest.py"


rule show_plan:
    input:
        "results/{study}/manifest.json",
    output:
        temp(touch("logs/{study}/planned")),
    log:
        "logs/{study}/plan.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    script:
        "../scripts/plan.py"


rule refuse:
    """Fails for one study, so that the others go on."""
    input:
        refusal_inputs,
    output:
        "logs/{study}/refused",
    log:
        "logs/{study}/refused.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        message=lambda wildcards: PROJECT.refusal(wildcards.study),
    script:
        "../scripts/refuse.py"
