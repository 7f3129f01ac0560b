"""Cases turned into planned evaluations and request files."""
