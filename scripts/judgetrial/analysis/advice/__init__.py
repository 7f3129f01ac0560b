"""The verdict: one rule that weighs every option against the reference judge, on the same cases."""
