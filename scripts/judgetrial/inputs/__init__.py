"""Users' files, read into cases: tables, agent runs and labels."""
