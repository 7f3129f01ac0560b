title: "Example of the method: short clinical notes in English and Korean"
description: >-
  The whole chain on cases written for it, answered by two small open models on a CPU. Stage 0 has 12 trivial
  development cases. Stage 3 has 40 notes in 20 minimal pairs, on negation, time, who is affected, medication status
  and support by evidence. A condition names the language of the content, then that of the instructions and options.
labelled_by: the model that wrote the cases
caveats:
  - The notes, their labels and their translations are model-authored, and have not been reviewed by a clinician.
  - They are no clinical benchmark, and count towards no headline score.
  - The open models' timings were taken on two cores that other work shared, so they say little about speed.

seed: 20260917
conditions:
  en_en: {content: en, instructions: en}
  ko_en: {content: ko, instructions: en}
  ko_ko: {content: ko, instructions: ko}
stages:
  0: {title: Development cases}
  3: {title: Clinical notes}

tasks:
  development-choice:
    title: Development, choice
    headline: false
    caveat: Model-authored trivial cases.
    cases: {file: development-choice.csv, state: [text, question]}
    questions:
      answer: &choice
        type: choice
        instructions:
          en: Answer the question using only the text.
          ko: 주어진 글만 보고 질문에 답하세요.
        options: {columns: [a, b, unknown], language: instructions}
        gold: gold
  development-noul:
    title: Development, yes or no
    headline: false
    caveat: Model-authored trivial cases.
    cases: {file: development-noul.csv, state: [text, question]}
    questions:
      answer:
        type: yes_no
        instructions:
          en: Answer the question using only the text.
          ko: 주어진 글만 보고 질문에 답하세요.
        gold: gold
  notes:
    title: Clinical notes
    stage: 3
    headline: false
    authored: true
    caveat: Model-authored, and not reviewed by a clinician.
    cases: {file: notes.csv, state: [text, question], family: pair, groups: [category]}
    questions:
      answer: *choice

judges:
  bart:
    provider: local
    model: facebook/bart-large-mnli
    revision: d7645e127eaf1aefc7862fd59a17a5aa8558b8ce
    dtype: bfloat16
    concurrency: 1
  smollm:
    provider: local
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    dtype: bfloat16
    concurrency: 1
