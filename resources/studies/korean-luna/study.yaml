title: Luna on the pilot's cases, restored
description: The published experiment luna-none-v1, scored here from the raw replies and paired with Jev's pilot.
extends: korean-pilot
published: published.yaml

restore:
  layout: luna
  manifest_hash: 30c8b27a8b0f8e3c9cfa4bd65e48fdf7d0b75383bad17f87f051b657a8bfa391
  files:
    index:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/7cc684512fb380e8de6eae28c74d8c46ba61ad47/results/luna-none-v1/experiment-lock.json
      sha256: 75bbd3575320fec49d57420933385a08bd78f4fac46446d27f08d5704d0ac673
    attempts:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/7cc684512fb380e8de6eae28c74d8c46ba61ad47/results/luna-none-v1/responses.jsonl
      sha256: 603731d0792d051d356e6cab3616bedf524d3faa25124c8efd8d06ede798d21e
    source:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/evaluation-index.json
    exclusions:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/exclusions.json

judges:
  jev: null
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, output: 1.20}
    concurrency: 1
