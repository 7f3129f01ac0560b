# Evidence is never an output, because Snakemake deletes outputs before a rerun and after a failure.


rule open_run:
    input:
        "results/{study}/manifest.json",
    output:
        "logs/{study}/run",
    log:
        "logs/{study}/open.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        run=of_study(lambda study: study.run),
        limit=PROJECT.options.limit,
    script:
        "../scripts/open_run.py"


rule respond:
    """Sends what the journal lacks, if this run may, then writes the responses from the journal."""
    input:
        unpack(call_inputs),
    output:
        "results/{study}/responses/{judge}/{stage}-{shard}.jsonl",
    log:
        "logs/{study}/respond/{judge}.{stage}-{shard}.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: call_threads
    params:
        code=code_digest("cascade"),
        evidence=call_evidence,
        settings=of_study(lambda study: study.sources_digest),
    script:
        "../scripts/respond.py"


rule policy:
    """Sees development answers and no others. Every later stage's calls wait for it."""
    input:
        plan=of_study(lambda study: study.plan),
        dev=of_study(lambda study: study.fitting_responses),
    output:
        "results/{study}/policy.json",
    log:
        "logs/{study}/policy.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        code=code_digest("cascade"),
        settings=settings,
        mirror=MIRROR,
    script:
        "../scripts/policy.py"


rule close_run:
    input:
        unpack(answers),
    output:
        "logs/{study}/closed",
    log:
        "logs/{study}/close.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        live=of_study(lambda study: study.live),
        settings=settings,
    script:
        "../scripts/close_run.py"
