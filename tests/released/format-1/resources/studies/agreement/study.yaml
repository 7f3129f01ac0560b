cases:
  file: cases.csv
  id: id
  state:
  - text
questions:
  desk:
    type: choice
    instructions: Which desk?
    options:
    - billing
    - shipping
    - returns
    gold: desk
judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
    price:
      input: 0.042
    backoff: 0.01
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    backoff: 0.01
    price:
      input: 0.2
      cached: 0.02
      cache_write: 0.25
      output: 1.2
budget_usd: 5
cascade:
  first: jev
  then: luna
  policy:
    agreement: 0.8
    confidence: 0.8
