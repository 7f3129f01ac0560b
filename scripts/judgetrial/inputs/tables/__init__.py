"""Users' tables: one reader for each file format, behind `read.read_table`."""
