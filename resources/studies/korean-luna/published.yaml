# Figures published by github.com/mahlernim/jev-korean-benchmark, with as many decimals as it gives.
same_answers_as: korean-figures
tables:
  - of: cells
    where: {judge: luna, group: ""}
    by: [task, condition]
    figures: [accuracy.count, accuracy.of]
    rows:
      - [belebele, en_en, 98, 100]
      - [belebele, ko_en, 93, 100]
      - [belebele, ko_ko, 95, 100]
      - [pawsx, en_en, 83, 100]
      - [pawsx, ko_en, 76, 100]
      - [pawsx, ko_ko, 72, 100]
      - [kormed, ko_en, 89, 100]
      - [kormed, ko_ko, 88, 100]
  - of: cells
    where: {judge: luna, task: medical_text, group: ""}
    by: [condition]
    figures: [accuracy.count, accuracy.of]
    rows:
      - [en_en, 39, 40]
      - [ko_en, 40, 40]
      - [ko_ko, 40, 40]
  - of: comparisons
    where: {judge_before: jev, judge_after: luna}
    by: [task, condition]
    figures: [paired.difference, paired.interval.0, paired.interval.1]
    rows:
      - [belebele, en_en, 0.01, -0.03, 0.06]
      - [belebele, ko_en, -0.02, -0.07, 0.04]
      - [belebele, ko_ko, -0.01, -0.05, 0.03]
      - [pawsx, en_en, 0.03, -0.03, 0.10]
      - [pawsx, ko_en, 0.01, -0.09, 0.10]
      - [pawsx, ko_ko, -0.04, -0.14, 0.05]
      - [kormed, ko_en, 0.07, 0.00, 0.14]
      - [kormed, ko_ko, 0.08, 0.02, 0.15]
  - of: contrasts
    where: {between: conditions, within: luna}
    by: [task, right, left]
    figures: [paired.difference, paired.interval.0, paired.interval.1]
    rows:
      - [belebele, ko_en, en_en, -0.05, -0.10, -0.01]
      - [belebele, ko_ko, ko_en, 0.02, 0.00, 0.05]
      - [belebele, ko_ko, en_en, -0.03, -0.07, 0.00]
      - [pawsx, ko_en, en_en, -0.07, -0.16, 0.02]
      - [pawsx, ko_ko, ko_en, -0.04, -0.09, 0.01]
      - [pawsx, ko_ko, en_en, -0.11, -0.20, -0.02]
      - [kormed, ko_ko, ko_en, -0.01, -0.03, 0.00]
  - of: judges
    by: [name]
    figures: [latency.median_ms, latency.p95_ms, ledger.input_tokens, ledger.output_tokens, ledger.cost_usd]
    rows:
      - [luna, 1110, 3113, 191819, 12502, 0.053366]
