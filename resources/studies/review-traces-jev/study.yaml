extends: review-traces
title: "Review signal with Jev and Luna: execution records"
description: The cases and thresholds of review-traces, with the judges of the article.
judges:
  bart: null
  smollm: null
  jev:
    provider: typesafe
    model: jev-1.13.0
    price: {input: 0.042}
  luna:
    provider: openai  # the article used a subscription: provider: codex
    model: gpt-5.6-luna
    effort: medium
    price: {input: 0.20, cached: 0.02, cache_write: 0.25, output: 1.20}
    concurrency: 4
budget_usd: 0.50
cascade: {first: jev, then: luna}
