"""The lock, the journal and the seal."""
