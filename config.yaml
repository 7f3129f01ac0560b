studies:
  # Real, published answers.
  - mmlu
  - agent-runs
  - answer-pairs
  - korean-figures
  # Examples of the method: model-authored cases, answered by small open models.
  - notes
  - review-pilot
  - review-traces
  - review-continuation
