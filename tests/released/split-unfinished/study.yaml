cases:
  file: cases.csv
  id: id
  state:
  - text
  split: split
questions:
  bad:
    type: noul
    instructions: Is it bad?
    gold: bad
judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
    price:
      input: 0.042
    backoff: 0.01
budget_usd: 5
