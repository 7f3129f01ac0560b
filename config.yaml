studies: [korean-figures, notes, review-pilot, review-traces, review-continuation]
