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
judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
    price:
      input: 0.042
    backoff: 0.01
budget_usd: 5
