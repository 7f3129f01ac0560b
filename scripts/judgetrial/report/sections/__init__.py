"""The tables and sentences of a report's sections. The templates decide where each one goes."""
