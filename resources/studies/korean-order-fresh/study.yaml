title: Sentence order on PAWS-X
description: >-
  The fresh pilot's 100 pairs, in both orders and both languages, for both judges. Swapping a pair's sentences
  cannot change whether they mean the same, so each changed answer is an inconsistency.
labelled_by: the people who built PAWS-X (Google)
credits:
  - The design follows github.com/mahlernim/jev-korean-benchmark. The wording is this project's.
  - "Data set: PAWS-X (Google's terms)."

seed: 20260917
flip_seed: 20260922
budget_usd: 0.25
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
      sample: {n: 100, balance: label}
    questions:
      answer:
        type: yes_no
        instructions:
          en: Is one sentence a paraphrase of the other? Answer yes only if both state the same facts.
          ko: 두 문장은 서로 바꿔 쓸 수 있는 말입니까? 두 문장이 같은 사실을 전할 때만 그렇다고 답하세요.
        gold: label

judges:
  jev: {provider: typesafe, model: jev-1.13.0, price: {input: 0.042}, concurrency: 1}
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, cache_write: 0.25, output: 1.20}
    concurrency: 1
