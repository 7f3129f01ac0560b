"""Responses turned into scored tables."""
