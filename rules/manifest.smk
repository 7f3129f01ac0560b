rule manifest:
    """The cases, the planned evaluations and their requests."""
    input:
        inputs_of("manifest"),
    output:
        **outputs_of("manifest"),
    log:
        "logs/{study}/manifest.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("manifest"),
        sources=sources_digest,
        locks=locks_digest,
    script:
        "../scripts/step.py"


rule review_packets:
    """What a second labeller, a stage's reviewer and an expert are given."""
    input:
        inputs_of("review_packets"),
    output:
        **outputs_of("review_packets"),
    log:
        "logs/{study}/review.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("review_packets"),
    script:
        "../scripts/step.py"


rule show_plan:
    """The calls that are left, and their likely cost."""
    input:
        inputs_of("show_plan"),
    output:
        temp(touch(outputs_of("show_plan")["done"])),
    log:
        "logs/{study}/plan.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("show_plan"),
    script:
        "../scripts/step.py"


rule refuse:
    """Fails for one study, so that the others go on."""
    input:
        inputs_of("refuse"),
    output:
        **outputs_of("refuse"),
    log:
        "logs/{study}/refused.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("refuse"),
    script:
        "../scripts/step.py"
