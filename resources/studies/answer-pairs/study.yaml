title: Five reward models against o1-mini
description: >-
  Each of 350 pairs from JudgeBench has one right answer and one wrong one. A reward model scores each answer alone,
  and the higher score wins. o1-mini reads both, and was asked in both orders, which shows its position bias.
labelled_by: the authors of JudgeBench
credits:
  - The labels, choices and scores are the work of the authors of github.com/ScalerLab/JudgeBench (commit e2c52c2), for which no licence was found.
  - None of the questions' or answers' text is here.
caveats:
  - No pair is labelled a tie, so a judge that calls one is wrong.
  - The source gives no costs.

cases: {file: published-answers.csv}
questions:
  better:
    type: choice
    instructions: Which answer is right?
    options: [A, B, tie]
    pair: {A: first, B: second}
    gold: gold

judges:
  grm-gemma-2b:
    provider: recorded
    file: published-answers.csv
    answers: {better: {scores: {A: grm-gemma-2b_a, B: grm-gemma-2b_b}}}
  internlm2-7b:
    provider: recorded
    file: published-answers.csv
    answers: {better: {scores: {A: internlm2-7b_a, B: internlm2-7b_b}}}
  skywork-8b:
    provider: recorded
    file: published-answers.csv
    answers: {better: {scores: {A: skywork-8b_a, B: skywork-8b_b}}}
  internlm2-20b:
    provider: recorded
    file: published-answers.csv
    answers: {better: {scores: {A: internlm2-20b_a, B: internlm2-20b_b}}}
  skywork-27b:
    provider: recorded
    file: published-answers.csv
    answers: {better: {scores: {A: skywork-27b_a, B: skywork-27b_b}}}
  o1-mini:
    provider: recorded
    file: published-answers.csv
    answers: {better: {prediction: o1-mini, swapped: o1-mini_swapped}}
reference: o1-mini
