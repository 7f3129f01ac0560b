# Figures published by github.com/mahlernim/jev-korean-benchmark, with as many decimals as it gives.
tables:
  - of: flips
    where: {against: reversed}
    by: [judge, condition]
    figures: [flips.count, flips.of, flips.interval.0, flips.interval.1, correct_before, correct_after]
    rows:
      - [jev, en_en, 14, 100, 0.09, 0.22, 79, 89]
      - [jev, ko_ko, 13, 100, 0.08, 0.21, 75, 74]
      - [luna, en_en, 11, 100, 0.06, 0.19, 81, 88]
      - [luna, ko_ko, 21, 100, 0.14, 0.30, 74, 73]
  - of: flips
    where: {against: reversed, judge: jev}
    by: [condition]
    figures: [total_variation]
    rows:
      - [en_en, 0.101]
      - [ko_ko, 0.117]
  - of: flip_contrasts
    where: {left: en_en, right: ko_ko}
    by: [judge]
    figures: [paired.difference, paired.interval.0, paired.interval.1]
    rows:
      - [jev, -0.01, -0.09, 0.07]
      - [luna, 0.10, -0.01, 0.20]
