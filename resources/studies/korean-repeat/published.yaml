# Figures published by github.com/mahlernim/jev-korean-benchmark, with as many decimals as it gives.
tables:
  - of: comparisons
    by: [condition]
    figures: [flips.count, flips.of, flips.interval.0, flips.interval.1, total_variation]
    rows:
      - [en_en, 2, 100, 0.01, 0.07, 0.012]
      - [ko_ko, 1, 100, 0.00, 0.05, 0.011]
  - of: judges
    by: [name]
    figures: [ledger.cost_usd]
    rows:
      - [jev, 0.00320]
