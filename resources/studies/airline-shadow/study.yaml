title: A shadow review of 200 airline agent runs
description: >-
  Jev scores whole runs of GPT-4o on tau-bench's airline tasks (50 tasks, 4 trials each). Nothing is routed. The runs
  have no defect labels; the scores are broken down by the environment's reward, which no judge sees.
credits:
  - The runs are from tau-bench by Sierra (github.com/sierra-research/tau-bench, MIT).

rubric: review-signal
cases:
  url: https://raw.githubusercontent.com/sierra-research/tau-bench/59a200c6d575d595120f1cb70fea53cef0632f6b/historical_trajectories/gpt-4o-airline.json
  sha256: e9e6c0297660c537f83d4fd9c476ce7a9a86ecd2784874b7bfc13be598e37bfa
  format: runs
  id: "task-{task_id}-trial-{trial}"
  family: task_id
  groups: [reward]
  checks:
    confirmed:
      type: approval_order
      action: '^(book|cancel|update)_reservation'
      approval: '(?i)\byes\b'
      by: user
      lasts: turn

judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
    price: {input: 0.042}
budget_usd: 0.25

cascade:
  first: jev
  checks: [recorded]
  policy: {clear: 0.25, flag: 0.90}
  shadow: true
