"""Fitting, certifying and applying routing policies."""
