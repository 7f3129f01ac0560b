cases:
  file: cases.csv
  id: id
  state:
  - text
questions:
  rude:
    type: noul
    instructions: Is the ticket rude?
    gold: rude
  desk:
    type: choice
    instructions: Which desk?
    options:
    - billing
    - shipping
    - returns
    gold: desk
  tone:
    type: score
    instructions: How warm?
    levels:
    - Cold
    - Even
    - Warm
    gold: tone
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
  chat:
    provider: chat
    model: small-chat
    price:
      input: 0.1
      output: 0.4
    backoff: 0.01
budget_usd: 5
repeats: 2
variants:
  rotated:
    rotate: 1
