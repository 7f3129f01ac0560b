"""The steps that write a cascade's review queue, and the page on which its cases are reviewed."""

from pathlib import Path

from judgetrial.steps.calling import POLICY
from judgetrial.steps.planning import MANIFEST
from judgetrial.steps.reporting import SCORE
from judgetrial.steps.step import Job, Step


def queue_needs(job: Job) -> list[Job | Path]:
    """Declare that the queue needs the scored tables, the policy, and the reviewers' file once there is one."""
    needs: list[Job | Path] = [Job(SCORE, job.build), Job(POLICY, job.build)]
    if job.layout.reviewed.is_file():
        needs.append(job.layout.reviewed)
    return needs


def write_queue(job: Job) -> None:
    """Write the queue as a page and as a CSV file. Neither holds the cases' text."""
    from judgetrial.report.queue import load_queue, write_queue_csv, write_queue_page

    queue = load_queue(job.build.loaded, job.build.tables, job.build.policy)
    write_queue_csv(job.output("csv"), queue)
    write_queue_page(job.output("page"), queue)


QUEUE = Step(
    name="queue",
    needs=queue_needs,
    action=write_queue,
    outputs={"page": "results/{study}/queue/index.html", "csv": "results/{study}/queue/queue.csv"},
    last_layer="report",
)


def write_queue_review(job: Job) -> None:
    """Write the page on which reviewers read and label the top of the queue."""
    from judgetrial.report.queue import load_queue, write_review_page

    write_review_page(job.output("page"), load_queue(job.build.loaded, job.build.tables, job.build.policy))


QUEUE_REVIEW = Step(
    name="queue_review",
    needs=lambda job: [Job(MANIFEST, job.build), *queue_needs(job)],
    action=write_queue_review,
    outputs={"page": "results/{study}/queue/review.html"},
    last_layer="report",
)
