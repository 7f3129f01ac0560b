title: Jev in Korean and English, restored
description: >-
  The published pilot of 2026-09-17: 1,036 evaluations in five stages, scored here from the raw replies. A condition
  names the language of the content, then that of the instructions.
labelled_by: the people who built Belebele (Meta) and PAWS-X (Google), the keys of the Korean medical licensing examination, and a model for the authored cases
credits:
  - The calls, prompts and sample are the work of the authors of github.com/mahlernim/jev-korean-benchmark, which states no licence.
  - "Data sets: Belebele (CC BY-SA 4.0), PAWS-X (Google's terms) and KorMedMCQA (CC BY-NC 2.0)."
published: published.yaml

restore:
  layout: pilot
  manifest_hash: 3f1b6dafd569fb6ea382356b45148e185a98f0c62a50da3c60865224558a7d61
  # Pinned by commit alone: no checksums were published for these.
  files:
    lock:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/experiment-lock.json
    index:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/evaluation-index.json
    attempts:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/original-attempts.jsonl
    amended:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/responses.jsonl
    adjudications:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/adjudications.json
    review:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/medical-input-review.json
    exclusions:
      url: https://raw.githubusercontent.com/mahlernim/jev-korean-benchmark/84009c37f9e7cf85e194f3799984f1222aa38952/results/exclusions.json

seed: 20260917
conditions:
  en_en: {content: en, instructions: en}
  ko_en: {content: ko, instructions: en}
  ko_ko: {content: ko, instructions: ko}
summary_conditions: [en_en, ko_ko]
stages:
  0: {title: Development cases}
  1: {title: Reading and paraphrase}
  2: {title: Medical examination}
  3: {title: Clinical notes}
  4:
    title: Repeats and variants
    rerun:
      tasks: [belebele, pawsx, kormed, medical_text]
      n: 5
      condition: ko_ko
      repeats: 2
      # A choice's options are rotated, and a pair's sentences swapped, under both.
      variants:
        variant1: {rotate: 1, swap: [sentence1, sentence2]}
        variant2: {rotate: 2, swap: [sentence1, sentence2]}

# The ids and instructions come from upstream's index. A task without `cases` has no published text.
tasks:
  development_choice: {title: "Development, choice", headline: false, caveat: Trivial cases written for the study.}
  development_noul: {title: "Development, yes or no", headline: false, caveat: Trivial cases written for the study.}
  belebele:
    title: Belebele (reading)
    stage: 1
    cases:
      languages:
        en:
          url: https://huggingface.co/datasets/facebook/belebele/resolve/7899cdfa4e1e0d733fd77c848e2c273cb1d32be2/data/eng_Latn.jsonl
          sha256: 15af884c2b5994fdc71199e79d553a1864b08ce1b31894aa87f6be925a064a31
        ko:
          url: https://huggingface.co/datasets/facebook/belebele/resolve/7899cdfa4e1e0d733fd77c848e2c273cb1d32be2/data/kor_Hang.jsonl
          sha256: e995f945e9dd7a87ed9c2c727b3fac01cf0e82fa94989cf448266d4f1c136fe2
      join: [link, question_number]
      id: belebele-{_key}
      state: {passage: flores_passage, question: question}
    questions:
      answer:
        type: choice
        instructions: &wording (upstream's wording, which the request files hold)
        options: {columns: {1: mc_answer1, 2: mc_answer2, 3: mc_answer3, 4: mc_answer4}}
        gold: correct_answer_num
  pawsx:
    title: PAWS-X (paraphrase)
    stage: 1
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
      answer: {type: yes_no, instructions: *wording, gold: label}
  kormed:
    title: KorMedMCQA (medical exam)
    stage: 2
    conditions: [ko_en, ko_ko]
    cases:
      url: https://huggingface.co/datasets/sean0042/KorMedMCQA/resolve/79efd6f91edfc8036330d7a4daa88b9f2deb9a82/doctor/test-00000-of-00001-a16785256f5f42b8.parquet
      sha256: d7c3696c9adc4fa4764be997518937beadedef9ac4d02331d224c98d709d2df9
      id: kormed-{year}-{period}-{q_number}
      state: question
    questions:
      answer: {type: choice, instructions: *wording, options: {columns: {1: A, 2: B, 3: C, 4: D, 5: E}}, gold: answer}
  medical_text:
    title: Synthetic notes
    stage: 3
    headline: false
    authored: true
    caveat: Model-authored, and not reviewed by a clinician.

judges:
  jev: {provider: typesafe, model: jev-latest, price: {input: 0.042}, concurrency: 1}
