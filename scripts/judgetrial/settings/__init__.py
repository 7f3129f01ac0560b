"""The parts of a study file: cases, questions, checks, and what every judge has."""
