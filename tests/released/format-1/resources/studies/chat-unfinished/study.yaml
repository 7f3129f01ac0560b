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
  chat:
    provider: chat
    model: small-chat
    price:
      input: 0.1
      output: 0.4
    backoff: 0.01
budget_usd: 5
