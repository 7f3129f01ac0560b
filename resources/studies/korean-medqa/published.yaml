# Figures published by github.com/mahlernim/jev-korean-benchmark, with as many decimals as it gives.
tables:
  - of: cells
    where: {group: ""}
    by: [judge]
    figures: [accuracy.count, accuracy.of]
    rows:
      - [jev, 89, 100]
      - [luna, 84, 100]
  - of: contrasts
    by: [left, right]
    figures: [paired.difference, paired.interval.0, paired.interval.1]
    rows:
      - [jev, luna, -0.05, -0.11, 0.00]
  - of: contrasts
    by: [left, right]
    figures: [paired.both, paired.left_only, paired.right_only, paired.neither, paired.mcnemar_p]
    rows:
      - [jev, luna, 82, 7, 2, 9, 0.1797]
  - of: judges
    by: [name]
    figures: [latency.median_ms, latency.p95_ms, ledger.input_tokens, ledger.output_tokens, ledger.cost_usd]
    rows:
      - [jev, 229, 664, 54870, 4500, 0.002305]
      - [luna, 1111, 2378, 26178, 1200, 0.006676]
