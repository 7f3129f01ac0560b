"""The sections of a report, each as blocks in the order of the page."""
