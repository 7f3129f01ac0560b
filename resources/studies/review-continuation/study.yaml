extends: review-pilot
title: "Example of the method: valid behaviour that looks like failure"
description: >-
  16 records from only 2 families, about an offline fallback, work preserved, a source deferred and a stage left for
  later. The cascade reuses the frozen policy of review-traces, unchanged.
label_review:
  sheet: {file: reviews/second-labels.csv}
cases:
  runs: runs.jsonl
  labels: {file: labels.csv}
variants: null
cascade:
  shadow: false
  policy: {study: review-traces}
