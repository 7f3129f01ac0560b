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
  cheap:
    provider: chat
    model: cheap
    price: &id001
      input: 0.1
      output: 0.4
    backoff: 0.01
    max_output_tokens: 128
  strong:
    provider: chat
    model: strong
    price: *id001
    backoff: 0.01
    max_output_tokens: 128
budget_usd: 5
cascade:
  first: cheap
  then: strong
  policy:
    agreement: 0.7
    confidence: 0.8
