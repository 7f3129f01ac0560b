# Loaded automatically, and it overrides --profile, so no executor is named here.
cores: all
# One broken study does not stop the others.
keep-going: true
# A killed run resumes by itself: every job is free to repeat, and the workflow holds locks that die with it.
rerun-incomplete: true
nolock: true
scheduler: greedy
quiet: [rules, host]
