rule browse:
    input:
        unpack(answers),
        texts="results/{study}/case-text.jsonl",
        requests="results/{study}/requests",
    output:
        "results/{study}/cases.html",
    log:
        "logs/{study}/browse.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        code=code_digest("report"),
        settings=settings,
        mirror=MIRROR,
    script:
        "../scripts/browse.py"
