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
judges:
  old:
    provider: recorded
    file: answers.csv
    answers:
      rude:
        probability: p_rude
    input_tokens: tokens
    cost_usd: usd
    latency_ms: ms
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
  first: old
  then: luna
  policy:
    clear: 0.25
    flag: 0.9
