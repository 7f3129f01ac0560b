"""Agent execution records, turned into bounded evidence packets."""
