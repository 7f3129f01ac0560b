"""The moment at which a manifest becomes a lock, and a policy is frozen beside it."""

import shutil
from pathlib import Path

from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.files import copy_whole, write_whole
from judgetrial.common.layout import Layout
from judgetrial.policy import Policy, load_policy


def read_policy(path: Path) -> Policy:
    """Read a policy file, turning damage into a message for the user."""
    try:
        return load_policy(path)
    except ValueError as error:
        raise UserError(f"{error} {RESTORE}") from None


def read_fitted_policy(layout: Layout) -> Policy | None:
    """Read the policy in a study's results. None where its file says that none can be fitted yet."""
    path = layout.fitted_policy
    return None if path.read_bytes().strip() == b"null" else read_policy(path)


def start_evidence(layout: Layout) -> None:
    """Create a study's evidence folder, and forget the journal lengths of evidence that was moved away."""
    if not layout.journals.exists():
        shutil.rmtree(layout.heads, ignore_errors=True)
    # With the folder, so that it holds in whichever repository the study is committed to.
    write_whole(layout.evidence / ".gitattributes", b"* -text\n")


def freeze_recorded_answers(layout: Layout) -> None:
    """Copy the recorded judges' answers into the evidence, so that reports rebuild without their tables."""
    if answers := layout.recorded_answers.read_bytes():
        write_whole(layout.frozen_recorded_answers, answers, durable=True)
    else:
        layout.frozen_recorded_answers.unlink(missing_ok=True)


def freeze(layout: Layout, policy: Path | None) -> None:
    """Make the plan, and a policy that the next calls depend on, permanent. Doing it again changes nothing."""
    if not layout.lock.exists():
        start_evidence(layout)
        freeze_recorded_answers(layout)
        copy_whole(layout.manifest, layout.lock, durable=True)
    if policy and not layout.policy.exists():
        copy_whole(policy, layout.policy, durable=True)
