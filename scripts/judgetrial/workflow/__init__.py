"""What the Snakemake rules need to know and to call."""
