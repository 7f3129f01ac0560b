rule draw:
    input:
        "results/{study}/article.json",
    output:
        html=report(
            "results/{study}/report.html",
            caption="captions/report.rst",
            category="{study}",
            subcategory="Report",
            labels={"page": "report"},
        ),
        markdown="results/{study}/report.md",
        # Which figures and stages there are depends on the results, so these are folders.
        figures=report(
            directory("results/{study}/figures"),
            patterns=["{figure}.png"],
            caption="captions/figure.rst",
            category="{study}",
            subcategory="Figures",
            labels={"figure": "{figure}"},
        ),
        stages=directory("results/{study}/stages"),
    log:
        "logs/{study}/draw.log",
    conda:
        "../envs/judgetrial.yaml"
    params:
        code=code_digest("report"),
    script:
        "../scripts/report.py"


rule index:
    input:
        lambda wildcards: [
            f"results/{study.name}/article.json" for study in PROJECT.chosen if study.answerable
        ],
    output:
        html="results/index.html",
        ledger="results/ledger.json",
    log:
        "logs/index.log",
    conda:
        "../envs/judgetrial.yaml"
    params:
        code=code_digest("report"),
    script:
        "../scripts/index.py"
