title: Five judges of 1,000 agent runs
description: >-
  People marked the wrong steps in 1,000 real agent runs on 200 tasks, and so did five models, from small to large.
  A run is faulty if any of its steps is marked. The cascade takes qwen3-8b-thinking's word when it finds a fault,
  and passes every other run to gemini-3-flash-preview-thinking.
labelled_by: the authors of AgentProcessBench (human labels)
credits:
  - The labels and the models' answers are the work of the authors of github.com/RUCBM/AgentProcessBench (commit 0a42606), for which no licence was found.
  - The table counts the steps that each model marked wrong. None of the runs' text is here.
caveats:
  - These are five of the source's 20 models. It gives no probabilities or costs.
  - The cascade's rule was picked with this table in view, and has not been tested on other runs.

# The five runs of one task are alike, so intervals treat them as a family.
cases: {file: published-answers.csv, family: task, groups: [benchmark]}
questions:
  faulty: {type: yes_no, instructions: "Is any step of this run wrong?", gold: faulty}

judges:
  llama-3.2-3b-instruct:
    provider: recorded
    file: published-answers.csv
    answers: {faulty: {score: llama-3.2-3b-instruct, yes_above: 0}}
  qwen3-8b-thinking:
    provider: recorded
    file: published-answers.csv
    answers: {faulty: {score: qwen3-8b-thinking, yes_above: 0}}
  qwen3-30b-a3b-thinking-2507:
    provider: recorded
    file: published-answers.csv
    answers: {faulty: {score: qwen3-30b-a3b-thinking-2507, yes_above: 0}}
  gpt-5.2-thinking:
    provider: recorded
    file: published-answers.csv
    answers: {faulty: {score: gpt-5.2-thinking, yes_above: 0}}
  gemini-3-flash-preview-thinking:
    provider: recorded
    file: published-answers.csv
    answers: {faulty: {score: gemini-3-flash-preview-thinking, yes_above: 0}}

cascade:
  first: qwen3-8b-thinking
  then: gemini-3-flash-preview-thinking
  policy: {trust: [yes]}
