"""What a reply says, whichever provider sent it."""

from judgetrial.common.records import Record

# Statuses of an evaluation that is not settled yet. Any other status but `ok` and `skipped` is a failure.
OPEN = frozenset({"pending", "submitted", "uncertain", "held", "unanswered"})
# Statuses of a single call that gave no reply to read. The first two use up a retry.
TRANSIENT, RATE_LIMITED, UNSENT, REJECTED = "transient", "rate_limited", "unsent", "rejected"
RETRIED = frozenset({TRANSIENT, RATE_LIMITED})
UNANSWERED = RETRIED | {UNSENT, REJECTED}


class Usage(Record):
    """The tokens of one call. Cached and cache-write tokens are part of `input`, reasoning tokens of `output`."""

    input: int
    output: int | None = None
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0
    tier: str | None = None
    """The service tier, where it costs more than the ordinary one."""


class Answer(Record):
    """A judge's answer to one question, or the status that says why it gave none."""

    status: str = "ok"
    label: str | None = None
    probabilities: dict[str, float] | None = None
    """A recorded answer may give only some labels."""
    confidence: float | None = None
    """The vendor's own figure. Routing never uses it."""
    gold_probability: float | None = None
    """What some recorded tables give. It serves the log loss alone, since it betrays the label."""
    score: float | None = None
    """A recorded number that orders the answers. For a noul, higher means yes; otherwise, higher means surer."""
    rescued: bool = False
    """Whether it needed a more lenient reading than replies of journal format 1 were given."""

    @property
    def probability(self) -> float | None:
        """The probability of the chosen label, if it is known."""
        return self.probabilities.get(self.label) if self.probabilities and self.label else None


class ParsedReply(Record):
    """What one raw reply says: its status, answers and usage, in the same form for every provider."""

    status: str
    detail: str = ""
    answers: dict[str, Answer] = {}
    usage: Usage | None = None
    cost_usd: float | None = None
    """Where the provider states it."""
    model: str | None = None
    billable: bool = True
    """False where the provider certainly did no paid work."""
    written: str | None = None
    """The text that a model wrote, where it holds the answers and nothing else."""
    ms: float | None = None
    """A recorded answer's own latency."""
    rescued: bool = False
    """Whether the answers needed a more lenient reading than replies of journal format 1 were given."""
