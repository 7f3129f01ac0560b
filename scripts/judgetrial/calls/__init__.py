"""Sending, retrying and budgeting, once for every provider."""
