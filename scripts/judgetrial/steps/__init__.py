"""The steps that build a study, declared once for the Snakemake rules, `run()` and `verify`."""
