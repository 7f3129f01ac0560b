rule open_run:
    """The checks that come before a live run's first call."""
    input:
        inputs_of("open_run"),
        build_started,
    output:
        **outputs_of("open_run"),
    log:
        "logs/{study}/open.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("open_run"),
        run=run_token,
    script:
        "../scripts/step.py"


rule respond:
    """Sends what the journal lacks, if this run may, then writes the responses from the journal."""
    input:
        inputs_of("respond"),
    output:
        **outputs_of("respond"),
    log:
        "logs/{study}/respond/{judge}.{stage}-{shard}.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: respond_threads
    params:
        job=params_of("respond"),
        run=run_token,
        sources=sources_digest,
        evidence=evidence_digest,
    script:
        "../scripts/respond.py"


rule policy:
    """Sees development answers and no others. Every later stage's calls wait for it."""
    input:
        inputs_of("policy"),
    output:
        **outputs_of("policy"),
    log:
        "logs/{study}/policy.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("policy"),
        sources=sources_digest,
        evidence=evidence_digest,
    script:
        "../scripts/step.py"


rule close_run:
    """Seals a finished study."""
    input:
        inputs_of("close_run"),
    output:
        touch(outputs_of("close_run")["done"]),
    log:
        "logs/{study}/close.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        job=params_of("close_run"),
        sources=sources_digest,
        evidence=evidence_digest,
    script:
        "../scripts/step.py"


rule ask:
    """Fails with one question if a run set anything aside. No table or report waits for it."""
    input:
        inputs_of("ask"),
    output:
        touch(outputs_of("ask")["done"]),
    log:
        "logs/{study}/ask.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("ask"),
    script:
        "../scripts/step.py"
