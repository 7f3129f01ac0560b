from judgetrial.common.errors import UserError
from judgetrial.workflow.job import job

with job(snakemake.log[0]):
    raise UserError(snakemake.params.message)
