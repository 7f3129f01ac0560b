from pathlib import Path

from judgetrial.evidence.lock import policy_in
from judgetrial.scoring.results import load_results
from judgetrial.scoring.routes import routed
from judgetrial.scoring.tables import RoutingRow, routing_rows, write_table
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    files = snakemake.input
    results = load_results(
        study(snakemake.wildcards.study), files.plan[0], files.responses, snakemake.params.mirror
    )
    rows = list(routing_rows(routed(results, policy_in(files.policy))))
    for output in snakemake.output:
        write_table(Path(output), RoutingRow, rows)
