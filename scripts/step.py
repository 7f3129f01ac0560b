from judgetrial.workflow.job import logged, run_step

with logged(snakemake.log[0]):
    run_step(snakemake.params.job, snakemake.wildcards.study)
