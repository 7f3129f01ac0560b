"""The importer of the experiments of jev-korean-benchmark, which is called upstream here."""
