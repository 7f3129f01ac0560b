# Figures published by github.com/mahlernim/jev-korean-benchmark, with as many decimals as it gives.
same_answers_as: korean-figures
tables:
  - of: cells
    where: {judge: jev, group: ""}
    by: [task, condition]
    figures: [accuracy.count, accuracy.of, probabilistic.brier, probabilistic.log_loss]
    rows:
      - [belebele, en_en, 97, 100, 0.029, 0.044]
      - [belebele, ko_en, 95, 100, 0.061, 0.118]
      - [belebele, ko_ko, 96, 100, 0.052, 0.101]
      - [pawsx, en_en, 80, 100, 0.271, 0.405]
      - [pawsx, ko_en, 75, 100, 0.337, 0.498]
      - [pawsx, ko_ko, 76, 100, 0.332, 0.494]
      - [kormed, ko_en, 82, 100, 0.254, 0.454]
      - [kormed, ko_ko, 80, 100, 0.255, 0.456]
  - of: cells
    where: {judge: jev, task: medical_text, group: ""}
    by: [condition]
    figures: [accuracy.count, accuracy.of]
    rows:
      - [en_en, 40, 40]
      - [ko_en, 40, 40]
      - [ko_ko, 40, 40]
  - of: contrasts
    where: {between: conditions, within: jev}
    by: [task, right, left]
    figures: [paired.difference, paired.interval.0, paired.interval.1]
    rows:
      - [belebele, ko_en, en_en, -0.02, -0.05, 0.00]
      - [belebele, ko_ko, ko_en, 0.01, 0.00, 0.03]
      - [belebele, ko_ko, en_en, -0.01, -0.04, 0.02]
      - [pawsx, ko_en, en_en, -0.05, -0.14, 0.04]
      - [pawsx, ko_ko, ko_en, 0.01, 0.00, 0.03]
      - [pawsx, ko_ko, en_en, -0.04, -0.13, 0.05]
      - [kormed, ko_ko, ko_en, -0.02, -0.05, 0.00]
  - of: judges
    by: [name]
    figures: [latency.median_ms, latency.p95_ms, ledger.input_tokens, ledger.output_tokens, ledger.cost_usd]
    rows:
      - [jev, 221, 306, 489589, 38920, 0.02056]
