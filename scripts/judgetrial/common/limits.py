"""The stated limits. Input past one is refused before it is parsed or sent."""

FILE_BYTES = 1 << 30
SETTINGS_BYTES = 2 << 20
CASE_BYTES = 4 << 20
REPLY_BYTES = 16 << 20
NESTING = 32
OPTIONS = 255
LEVELS = 10
# A column with more values than this names cases rather than groups; scores.csv can still be split by it.
GROUPS = 50
QUESTIONS = 400
EVALUATIONS = 5_000_000
# The processor time that a user's pattern may take on one text. A sound one takes microseconds.
PATTERN_SECONDS = 0.5
