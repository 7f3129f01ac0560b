title: Jev and Luna in Korean and English
description: >-
  The 800 published per-item results of Jev 1.13.0 and GPT-5.6 Luna (reasoning effort none), from calls made on
  2026-09-17. A condition names the language of the content, then that of the instructions. Every figure here is
  computed from those rows.
labelled_by: the people who built Belebele (Meta) and PAWS-X (Google), and the keys of the Korean medical licensing examination (KorMedMCQA)
credits:
  - The results are the work of the authors of github.com/mahlernim/jev-korean-benchmark, which states no licence.
  - "Data sets: Belebele (CC BY-SA 4.0), PAWS-X (Google's terms) and KorMedMCQA (CC BY-NC 2.0). None of their text is here."
caveats:
  - per-item.csv is a model-transcribed table, not the upstream bytes.
  - >-
    Checks that the table passed: both models' accuracy, and Jev's log loss and input tokens, in all eight cells;
    Jev's Brier score in the PAWS-X cells; all 22 bootstrap intervals; error counts at 50% and 75% coverage; the
    published hash of the list of disagreements; and every gold label against independent copies of the data sets.
  - >-
    Not checked: the Brier scores of the choice tasks, which need whole probability vectors.
    The table has no latencies, and no tokens for Luna, so Luna's cost is unknown here.
published: published.yaml

seed: 20260917
conditions:
  en_en: {content: en, instructions: en}
  ko_en: {content: ko, instructions: en}
  ko_ko: {content: ko, instructions: ko}
summary_conditions: [en_en, ko_ko]

tasks:
  belebele:
    title: Belebele (reading)
    cases: {file: per-item.csv, where: {task: belebele, condition: ko_ko}, id: case_id}
    questions:
      answer: {type: choice, instructions: "Which answer does the passage support?", options: [1, 2, 3, 4], gold: gold}
  pawsx:
    title: PAWS-X (paraphrase)
    cases: {file: per-item.csv, where: {task: pawsx, condition: ko_ko}, id: case_id}
    questions:
      paraphrase: {type: yes_no, instructions: "Do the two sentences mean the same?", gold: gold}
  kormed:
    title: KorMedMCQA (medical exam)
    conditions: [ko_en, ko_ko]
    cases: {file: per-item.csv, where: {task: kormed, condition: ko_ko}, id: case_id}
    questions:
      answer: {type: choice, instructions: "Which answer is best?", options: [1, 2, 3, 4, 5], gold: gold}

judges:
  jev:
    provider: recorded
    model: jev-1.13.0
    file: per-item.csv
    id: case_id
    condition: condition
    answers:
      answer: {prediction: jev_prediction, confidence: jev_rank_confidence, gold_probability: jev_p_gold}
      paraphrase: {prediction: jev_prediction, gold_probability: jev_p_gold}
    input_tokens: jev_input_tokens
    price: {input: 0.042}
  luna:
    provider: recorded
    model: gpt-5.6-luna
    file: per-item.csv
    id: case_id
    condition: condition
    answers: {answer: luna_prediction, paraphrase: luna_prediction}
