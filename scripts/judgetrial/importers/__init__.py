"""Results that others have published, brought in as evidence or checked against ours."""
