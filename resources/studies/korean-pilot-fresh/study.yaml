title: Jev in Korean and English
description: >-
  Five stages: development cases, reading and paraphrase, a medical examination, short clinical notes, and then
  repeats and variants. A condition names the language of the content, then that of the instructions.
labelled_by: the people who built Belebele (Meta) and PAWS-X (Google), the keys of the Korean medical licensing examination, and a model for the authored cases
credits:
  - The design follows github.com/mahlernim/jev-korean-benchmark. The wording is this project's.
  - "Data sets: Belebele (CC BY-SA 4.0), PAWS-X (Google's terms) and KorMedMCQA (CC BY-NC 2.0)."

seed: 20260917
budget_usd: 0.25
conditions:
  en_en: {content: en, instructions: en}
  ko_en: {content: ko, instructions: en}
  ko_ko: {content: ko, instructions: ko}
summary_conditions: [en_en, ko_ko]
stages:
  0: {title: Development cases}
  1: {title: Reading and paraphrase}
  2: {title: Medical examination, review: medical-input-review.json}
  3: {title: Clinical notes}
  4:
    title: Repeats and variants
    rerun:
      tasks: [belebele, pawsx, kormed, notes]
      n: 5
      condition: ko_ko
      repeats: 2
      # A choice's options are rotated, and a pair's sentences swapped, under both.
      variants:
        reordered-1: {rotate: 1, swap: [sentence1, sentence2]}
        reordered-2: {rotate: 2, swap: [sentence1, sentence2]}

tasks:
  development-choice:
    title: Development, choice
    headline: false
    authored: true
    caveat: Model-authored trivial cases.
    cases: {file: ../notes/development-choice.csv, state: [text, question]}
    questions:
      answer: &choice
        type: choice
        instructions: &from-text
          en: Answer the question using only the text.
          ko: 주어진 글만 보고 질문에 답하세요.
        options: {columns: [a, b, unknown], language: instructions}
        gold: gold
  development-noul:
    title: Development, yes or no
    headline: false
    authored: true
    caveat: Model-authored trivial cases.
    cases: {file: ../notes/development-noul.csv, state: [text, question]}
    questions:
      answer: {type: yes_no, instructions: *from-text, gold: gold}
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
      sample: {n: 100, one_per: link}
    questions:
      answer:
        type: choice
        instructions: *from-text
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
      sample: {n: 100, balance: label}
    questions:
      answer:
        type: yes_no
        instructions:
          en: Is one sentence a paraphrase of the other? Answer yes only if both state the same facts.
          ko: 두 문장은 서로 바꿔 쓸 수 있는 말입니까? 두 문장이 같은 사실을 전할 때만 그렇다고 답하세요.
        gold: label
  kormed:
    title: KorMedMCQA (medical exam)
    stage: 2
    conditions: [ko_en, ko_ko]
    cases:
      url: https://huggingface.co/datasets/sean0042/KorMedMCQA/resolve/79efd6f91edfc8036330d7a4daa88b9f2deb9a82/doctor/test-00000-of-00001-a16785256f5f42b8.parquet
      sha256: d7c3696c9adc4fa4764be997518937beadedef9ac4d02331d224c98d709d2df9
      id: kormed-{year}-{period}-{q_number}
      state: question
      exclude:
        - {reason: missing text, columns: [question, A, B, C, D, E], empty: true}
        - reason: presents a picture, or announces results and then ends
          columns: question
          pattern: '(사진|그림|영상|곡선|심전도)(이다|[은는이가] (다음과|아래와) 같다)|(다음과|아래와) 같다\.[^.\d:]*\?$'
      sample: {n: 100, stratify: year}
    questions:
      answer:
        type: choice
        instructions:
          en: This item is from Korea's licensing examination for doctors. Which option is right?
          ko: 의사 국가시험에 나온 문항입니다. 어느 보기가 옳습니까?
        options: {columns: {1: A, 2: B, 3: C, 4: D, 5: E}}
        gold: answer
  notes:
    title: Clinical notes
    stage: 3
    headline: false
    authored: true
    caveat: Model-authored, and not reviewed by a clinician.
    cases: {file: ../notes/notes.csv, state: [text, question], family: pair, groups: [category]}
    questions:
      answer: *choice

judges:
  jev: {provider: typesafe, model: jev-1.13.0, price: {input: 0.042}, concurrency: 1}
