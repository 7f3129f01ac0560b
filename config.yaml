studies: [mmlu, agent-runs, answer-pairs, korean-figures, notes, review-pilot, review-traces, review-continuation]
