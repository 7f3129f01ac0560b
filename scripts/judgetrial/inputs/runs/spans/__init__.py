"""Traces made of spans: one reader for each tool, and one way from a span tree to steps."""
