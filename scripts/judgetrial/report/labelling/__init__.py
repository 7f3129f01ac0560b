"""The labelling page: one file that opens from disk and saves a CSV file of labels."""
