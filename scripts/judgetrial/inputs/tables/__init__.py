"""Pinned files and the tables in them."""
