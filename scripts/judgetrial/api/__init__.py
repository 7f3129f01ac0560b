"""The way in from Python: `run()` and its `Result`."""
