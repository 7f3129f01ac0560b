"""Metrics, verdicts and article data, all computed from the scored tables. Nothing here reads a reply."""
