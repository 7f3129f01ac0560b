title: Jev and Luna on English MedQA, restored
description: The published experiment medqa-english-v3, scored here from the raw replies.
labelled_by: the keys of the examination questions in MedQA
credits:
  - The calls, prompts and sample are the work of the authors of github.com/mahlernim/jev-korean-benchmark, which states no licence.
  - "Data set: MedQA (Jin et al.), from a copy that declares CC BY 4.0."
caveats:
  - MedQA and KorMedMCQA are different examinations, so a difference between them is no effect of language.
published: published.yaml

restore:
  layout: medqa
  manifest_hash: 9cc7215f043b7841997b8f8353c980ac60647e535d098c4553656b3f638d7d26
  files:
    index:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/5ea8fbf146c6414981eee72c5e2dd07412edac4c/results/medqa-english-v3/request-manifest-index.json
      sha256: bcb57d17bbc57d047e778ad5fd8f29fdd06ef560bbb68b418c9ef606a336b11d
    attempts:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/5ea8fbf146c6414981eee72c5e2dd07412edac4c/results/medqa-english-v3/responses.jsonl
      sha256: 924a2a240b134f41c036487a9ee5789fd46cee0597d9c787e8cf29b0b517f72c
    source:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/5ea8fbf146c6414981eee72c5e2dd07412edac4c/results/medqa-english-v3/source-manifest-index.json
      sha256: ea133ce689a5a95409b2201d725adaba69ef74bde19a70f9233dffdaf73ba1e1
    review:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/5ea8fbf146c6414981eee72c5e2dd07412edac4c/results/medqa-english-v3/input-review.json
      sha256: 05e8bcb654a844586891a2ef656a66bb0aaff4ccb6ce5a532c79586ec122080a

seed: 20260917
conditions:
  en_en: {content: en, instructions: en}
tasks:
  medqa:
    title: MedQA (medical exam)
    cases:
      url: https://huggingface.co/datasets/GBaker/MedQA-USMLE-4-options/resolve/0fb93dd23a7339b6dcd27e241cb9b5eca62d4d18/phrases_no_exclude_test.jsonl
      sha256: c3b905ccfa66152dc25afbcb2c10e86c0bdb208824f0658fcdb2c040f60a2beb
      id: medqa-us-test-{_row:04d}
      state: question
    questions:
      answer:
        type: choice
        # Upstream's, which its index lacks and the request hashes need.
        instructions: Select the single best answer to this medical examination question.
        options: {columns: options}
        gold: answer_idx

judges:
  jev: {provider: typesafe, model: jev-latest, price: {input: 0.042}, concurrency: 4}
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, output: 1.20}
    concurrency: 4
