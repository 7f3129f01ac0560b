title: Luna on the pilot's cases
description: The same 1,036 evaluations, one after another, with no reasoning and the decision alone as the reply.
extends: korean-pilot-fresh
budget_usd: 0.25
judges:
  jev: null
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, cache_write: 0.25, output: 1.20}
    concurrency: 1
