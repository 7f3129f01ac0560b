"""Judges: a provider, a model and its settings."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from judgetrial.settings.base import Settings
from judgetrial.settings.cases import Source

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class LongContext(Settings):
    """Past `above` input tokens, the whole request costs these multiples."""

    above: PositiveInt
    input: PositiveFloat
    output: PositiveFloat


class Price(Settings):
    """USD per million tokens."""

    input: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    """Default: the input price."""
    cache_write: NonNegativeFloat | None = None
    """Default: the input price."""
    output: NonNegativeFloat | None = None
    long: LongContext | None = None


class Judge(Settings):
    # Whether the provider charges for what a model writes.
    bills_output: ClassVar[bool] = False
    # False for answers that already exist, which are neither sent nor journaled.
    makes_calls: ClassVar[bool] = True
    # Whether a call computes here, and so needs this machine's cores.
    runs_on_this_machine: ClassVar[bool] = False
    # True where no invoice stands behind the tokens, as with a subscription.
    cost_is_modelled: ClassVar[bool] = False

    provider: str
    model: str
    price: Price | None = None
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 8
    """Calls in flight, over all shards."""
    shards: Annotated[int, Field(ge=1, le=256)] = 1
    """The number of jobs that share this judge's calls."""
    requests_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 300
    """Seconds to wait for one reply."""
    backoff: NonNegativeFloat = 0.5
    """Seconds before the first retry, where the provider names no wait."""
    base_url: str | None = None
    key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    """The name of the variable that holds the key, where it is not the provider's usual one."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if not url.startswith(("http://", "https://")) or "@" in url or "?" in url:
            raise ValueError("give an http:// or https:// address with no key in it. Keys go in .env.")
        return url

    @model_validator(mode="after")
    def _whole_price(self) -> Self:
        if self.bills_output and self.price and self.price.input and self.price.output is None:
            raise ValueError("`price` needs `output` too: this provider charges for it.")
        return self

    @property
    def paid(self) -> bool:
        return True

    @property
    def gives_probabilities(self) -> bool:
        return True

    @property
    def uses_batches(self) -> bool:
        return False

    def frozen(self) -> dict[str, Any]:
        """The settings that decide an answer, and so may not change after the first call."""
        free = (set(Judge.model_fields) - {"provider", "model"}) | {"batch", "command", *Source.model_fields}
        return self.model_dump(mode="json", exclude=free, exclude_defaults=True)


class TypesafeJudge(Judge):
    provider: Literal["typesafe"]


class DecisionsJudge(Judge):
    provider: Literal["openai-decisions"]


class WritingJudge(Judge):
    """A model that writes its answer as text."""

    bills_output = True
    effort: Effort | None = None
    max_output_tokens: PositiveInt | None = None
    """Default: enough for the answer, and 8,192 more where the model reasons."""


class OpenaiJudge(WritingJudge):
    provider: Literal["openai"]
    batch: bool = False
    """Uses the Batch API at half price: one run submits, a later one collects."""

    @property
    def gives_probabilities(self) -> bool:
        return False

    @property
    def uses_batches(self) -> bool:
        return self.batch


class ChatJudge(WritingJudge):
    provider: Literal["chat"]
    logprobs: bool = True
    temperature: NonNegativeFloat | None = None
    """Default: 0, unless `effort` is set."""
    structured: bool = True
    """Sends the answer's JSON Schema. Turn it off for a server that rejects `response_format`."""

    @property
    def gives_probabilities(self) -> bool:
        return self.logprobs


class CodexJudge(Judge):
    bills_output = True
    cost_is_modelled = True
    provider: Literal["codex"]
    effort: Effort | None = None
    command: str = "codex"
    """The program's name or path. Without `base_url` or `key_env`, it uses its own sign-in."""

    @property
    def gives_probabilities(self) -> bool:
        return False


class LocalJudge(Judge):
    runs_on_this_machine = True
    provider: Literal["local"]
    revision: Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
    """The model's commit on the Hugging Face Hub."""
    kind: Literal["seq2seq", "causal", "nli"] | None = None
    dtype: Literal["float32", "bfloat16"] | None = None
    """Default: float32 on a CPU. On recent CPUs bfloat16 is several times faster, with coarser probabilities."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 32
    """Requests in one batch."""
    price: Price | None = Price.model_construct(input=0)

    @property
    def paid(self) -> bool:
        return False


class RecordedAnswer(Settings):
    """The columns that hold one question's recorded answer."""

    prediction: str | None = None
    probability: str | None = None
    """For a noul, P(yes). Otherwise the probability of the prediction."""
    probabilities: dict[str, str] = {}
    """Label to column."""
    gold_probability: str | None = None
    confidence: str | None = None
    """The vendor's own figure, which is kept apart from probabilities."""

    @model_validator(mode="after")
    def _has_an_answer(self) -> Self:
        if not (self.prediction or self.probability or self.probabilities):
            raise ValueError("give `prediction`, `probabilities` or, for a noul, `probability`.")
        return self


class RecordedJudge(Judge, Source):
    makes_calls = False
    provider: Literal["recorded"]
    model: str = "recorded"
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 1024
    id: str = "id"
    """The column, or template, that gives the case's id."""
    condition: str | None = None
    variant: str | None = None
    repeat: str | None = None
    """A column of repeat numbers, counted from zero."""
    answers: dict[str, str | RecordedAnswer] = {}
    """Question to column. Default: the column named like the question."""
    input_tokens: str | None = None
    output_tokens: str | None = None
    cost_usd: str | None = None
    latency_ms: str | None = None
    latency_s: str | None = None

    @property
    def paid(self) -> bool:
        return False


AnyJudge = Annotated[
    TypesafeJudge | OpenaiJudge | DecisionsJudge | ChatJudge | CodexJudge | LocalJudge | RecordedJudge,
    Field(discriminator="provider"),
]
