# What `snakemake --cores 4` builds. Without this key: every study under resources/studies.
# studies: [first, second]

# A folder that holds copies of pinned sources.
# mirror: downloads
