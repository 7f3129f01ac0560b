from pathlib import Path

from judgetrial.evidence.lock import policy_in
from judgetrial.report.browser.page import write_browser
from judgetrial.scoring.results import load_results
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    files = snakemake.input
    results = load_results(
        study(snakemake.wildcards.study), files.plan[0], files.responses, snakemake.params.mirror
    )
    write_browser(Path(snakemake.output[0]), results, policy_in(files.policy), files.responses)
