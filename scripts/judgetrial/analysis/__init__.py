"""Scored tables turned into article data."""
