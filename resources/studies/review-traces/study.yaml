extends: review-pilot
title: "Example of the method: the review signal on execution records"
description: >-
  24 records from 12 families, 8 for development and 16 for evaluation. Each baseline runs twice; then the cascade
  makes its own fresh calls. Eight development cases can certify nothing, so the thresholds are those of the
  review-signal article, frozen before the first evaluation call.
label_review:
  sheet: {file: reviews/second-labels.csv}
cases:
  runs: runs.jsonl
  labels: {file: labels.csv}
  split: split
  ambiguous: ambiguous
variants: null
cascade: {shadow: false}
