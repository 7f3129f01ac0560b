rule browse:
    """Takes every core to run alone: beside another job that holds all the answers, memory would double."""
    input:
        unpack(answers),
        texts="results/{study}/case-text.jsonl",
        requests="results/{study}/requests",
    output:
        "results/{study}/cases.html",
    log:
        "logs/{study}/browse.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    threads: workflow.cores
    params:
        code=code_digest("report"),
        settings=settings,
        mirror=MIRROR,
    script:
        "../scripts/browse.py"
