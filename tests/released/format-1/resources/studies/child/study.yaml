extends: parent
reuse: true
judges:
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
