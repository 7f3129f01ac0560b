from judgetrial.workflow.job import logged, run_step, shard_of

with logged(snakemake.log[0]):
    run_step(snakemake.params.job, snakemake.wildcards.study, shard_of(snakemake.wildcards))
