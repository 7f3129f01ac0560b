"""The true rate of each label, from labels on all cases or on a sample."""
