# snakemake --profile profiles/slurm --config live=NAME. Each shard of each judge is one Slurm job.
# The project's folder must be shared among the nodes, with file locks that work across them.
executor: slurm
jobs: 32
# A shared file system may show a job's output late.
latency-wait: 60
default-resources:
  # Add slurm_account and slurm_partition where the cluster has no defaults.
  mem_mb: 2000
  runtime: 30
set-resources:
  respond:
    # Minutes. Six before the limit, a job is told to finish its calls in flight; the next run goes on from there.
    runtime: 240
    slurm_extra: "'--signal=TERM@360'"
