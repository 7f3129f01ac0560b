"""Article data drawn as figures and pages. Nothing here computes a statistic."""
