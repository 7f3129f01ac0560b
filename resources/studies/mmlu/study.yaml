title: Five models on MMLU, and a cascade of two
description: >-
  Recorded answers, confidences and costs of five models on 1,816 multiple-choice questions from MMLU.
  The cascade asks gpt-4o-mini first, and gpt-4o only where the first is unsure. Its threshold is set on the 285
  development questions and tested on the other 1,531.
labelled_by: the people who built MMLU (its answer keys)
credits:
  - The answers, confidences and costs are the work of the authors of github.com/mzelling/rational-llm-cascades, for which no licence was found.
  - The questions and their keys are MMLU's. None of their text is here.
caveats:
  - Costs are those that the source recorded, not today's prices.

cases: {file: published-answers.csv, split: split}
questions:
  answer: {type: choice, instructions: "Which answer is right?", options: [A, B, C, D], gold: gold}

judges:
  llama3.1-8b:
    provider: recorded
    file: published-answers.csv
    answers: {answer: {prediction: llama3.1-8b_answer, probability: llama3.1-8b_confidence}}
    cost_usd: llama3.1-8b_cost_usd
  llama3.1-70b:
    provider: recorded
    file: published-answers.csv
    answers: {answer: {prediction: llama3.1-70b_answer, probability: llama3.1-70b_confidence}}
    cost_usd: llama3.1-70b_cost_usd
  llama3.1-405b:
    provider: recorded
    file: published-answers.csv
    answers: {answer: {prediction: llama3.1-405b_answer, probability: llama3.1-405b_confidence}}
    cost_usd: llama3.1-405b_cost_usd
  gpt-4o-mini:
    provider: recorded
    file: published-answers.csv
    answers: {answer: {prediction: gpt-4o-mini_answer, probability: gpt-4o-mini_confidence}}
    cost_usd: gpt-4o-mini_cost_usd
  gpt-4o:
    provider: recorded
    file: published-answers.csv
    answers: {answer: {prediction: gpt-4o_answer, probability: gpt-4o_confidence}}
    cost_usd: gpt-4o_cost_usd

cascade:
  first: gpt-4o-mini
  then: gpt-4o
  # With 95% confidence, at most 5% of all questions get a wrong answer that gpt-4o never sees.
  policy: {max_error: 0.05, confidence: 0.95}
