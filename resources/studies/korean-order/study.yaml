title: Sentence order on PAWS-X, restored
description: >-
  The published experiment order-sensitivity-v1, scored here from the raw replies. Swapping a pair's sentences
  cannot change whether they mean the same, so each changed answer is an inconsistency.
labelled_by: the people who built PAWS-X (Google)
credits:
  - The calls, prompts and sample are the work of the authors of github.com/mahlernim/jev-korean-benchmark, which states no licence.
  - "Data set: PAWS-X (Google's terms)."
published: published.yaml

restore:
  layout: order
  manifest_hash: 09a17e774616ea65248ad8e2ce6fc5eb5ef578dcfb9bba8b097807ebfc051542
  files:
    index:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/17c2e48ab2bce497085bc02424673029e4ab9957/results/order-sensitivity-v1/manifest.json
      sha256: 92922b2e6b8f35e5894aacf154783f817d72d3f41aa10b527f507b87a8604f54
    attempts:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/2c983b7f6e7f1c2baf7e078161eae3698420f3de/results/order-sensitivity-v1/responses.jsonl
      sha256: 946a2a076e2985f13a66ecc12e72204ba06bf70a9d7e6f153f6a3a87a4396f8d

seed: 20260917
flip_seed: 20260922
conditions:
  en_en: {content: en, instructions: en}
  ko_ko: {content: ko, instructions: ko}
variants:
  reversed: {swap: [sentence1, sentence2]}
tasks:
  pawsx:
    title: PAWS-X (paraphrase)
    cases:
      languages:
        en:
          url: https://huggingface.co/datasets/google-research-datasets/paws-x/resolve/4cd8187c404bda33cb1f62b49b001115862acf37/en/test-00000-of-00001.parquet
          sha256: fdb1e43f1068cf0cec955327cfdedc2d3065f15d3cd673c9d0002e6e87cc7915
        ko:
          url: https://huggingface.co/datasets/google-research-datasets/paws-x/resolve/4cd8187c404bda33cb1f62b49b001115862acf37/ko/test-00000-of-00001.parquet
          sha256: b27692abb0b1be9f9a3a22f80cee749d9dd35870a6f2874c594777aac3aa6988
      join: id
      id: pawsx-{id}
      state: [sentence1, sentence2]
      exclude:
        - {reason: missing text, columns: [sentence1, sentence2], empty: true, values: NS}
    questions:
      answer:
        type: yes_no
        instructions: (upstream's wording, which the request files hold)
        gold: label

judges:
  jev: {provider: typesafe, model: jev-latest, price: {input: 0.042}, concurrency: 1}
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, output: 1.20}
    concurrency: 1
