title: The sentence-order control, restored
description: The published experiment order-repeat-v1, which sent Jev its 200 requests in the original order once more.
extends: korean-order
published: published.yaml

restore:
  layout: repeat
  manifest_hash: 356f3172deb89ebfadbe8172a8b5d7ec5159223ae15ad715ef11e358ceeaca26
  files:
    index:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/17c2e48ab2bce497085bc02424673029e4ab9957/results/order-repeat-v1/manifest.json
      sha256: b6535232820719bf81f8fbc1b07611541451972f9b39cb16710ab63a2ebd0773
    attempts:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/17c2e48ab2bce497085bc02424673029e4ab9957/results/order-repeat-v1/responses.jsonl
      sha256: 14374846c31b5c8ba8b3df092b4756104f10db8f000f003b73c475f457efda93
    source:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/17c2e48ab2bce497085bc02424673029e4ab9957/results/order-sensitivity-v1/manifest.json
      sha256: 92922b2e6b8f35e5894aacf154783f817d72d3f41aa10b527f507b87a8604f54

variants: null
judges: {luna: null}
