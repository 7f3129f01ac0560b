from pathlib import Path

from judgetrial.scoring.results import load_results
from judgetrial.scoring.scores import Score
from judgetrial.scoring.tables import write_table
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    files = snakemake.input
    results = load_results(
        study(snakemake.wildcards.study), files.plan[0], files.responses, snakemake.params.mirror
    )
    write_table(Path(snakemake.output[0]), Score, results.each_score())
