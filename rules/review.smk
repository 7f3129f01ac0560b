rule review_packets:
    """What a second labeller, a stage's reviewer and an expert are given."""
    input:
        "results/{study}/manifest.json",
        "results/{study}/case-text.jsonl",
    output:
        directory("results/{study}/review"),
    log:
        "logs/{study}/review.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    script:
        "../scripts/review.py"
