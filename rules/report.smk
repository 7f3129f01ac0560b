rule draw:
    """The figures and the report."""
    input:
        inputs_of("draw"),
    output:
        html=report(
            outputs_of("draw")["html"],
            caption="captions/report.rst",
            category="{study}",
            subcategory="Report",
            labels={"page": "report"},
        ),
        markdown=outputs_of("draw")["markdown"],
        figures=report(
            outputs_of("draw")["figures"],
            patterns=["{figure}.png"],
            caption="captions/figure.rst",
            category="{study}",
            subcategory="Figures",
            labels={"figure": "{figure}"},
        ),
        stages=outputs_of("draw")["stages"],
    log:
        "logs/{study}/draw.log",
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("draw"),
    script:
        "../scripts/step.py"


rule browse:
    """The case browser."""
    input:
        inputs_of("browse"),
    output:
        **outputs_of("browse"),
    log:
        "logs/{study}/browse.log",
    conda:
        "../envs/judgetrial.yaml"
    threads: whole_study_threads
    params:
        job=params_of("browse"),
        sources=sources_digest,
        evidence=evidence_digest,
    script:
        "../scripts/step.py"


rule index:
    """The page that leads to every chosen study, and their joint ledger."""
    input:
        chosen_articles,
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


rule sheet:
    """The cases that were drawn for labelling, as a sheet and a page."""
    input:
        inputs_of("sheet"),
    output:
        **outputs_of("sheet"),
    log:
        "logs/{study}/sheet.log",
    localrule: True
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("sheet"),
        sources=sources_digest,
    script:
        "../scripts/step.py"


rule queue:
    """A cascade's cases, most suspect first, with what reviewers confirmed."""
    input:
        inputs_of("queue"),
    output:
        **outputs_of("queue"),
    log:
        "logs/{study}/queue.log",
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("queue"),
    script:
        "../scripts/step.py"


rule queue_review:
    """The page on which the top of the review queue is read and labelled."""
    input:
        inputs_of("queue_review"),
    output:
        **outputs_of("queue_review"),
    log:
        "logs/{study}/queue_review.log",
    conda:
        "../envs/judgetrial.yaml"
    params:
        job=params_of("queue_review"),
    script:
        "../scripts/step.py"
