"""The settings that all judges share. Each module in `providers` adds its own."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from judgetrial.common.layout import Layout
from judgetrial.settings.addresses import may_hold_key
from judgetrial.settings.base import Name, Settings
from judgetrial.settings.prompts import Extract, PromptMessage
from judgetrial.settings.request_extras import HeaderVariable, check_extra_body, check_headers
from judgetrial.settings.wording import Wording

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
    tiers: dict[str, PositiveFloat] | None = None
    """The multiple that each dearer service tier costs, as in `{priority: 2}`."""


class Judge(Settings):
    """A provider, a model and how to call it."""

    # Whether the provider charges for what a model writes.
    bills_output: ClassVar[bool] = False
    # False for answers that already exist, which are neither sent nor journaled.
    makes_calls: ClassVar[bool] = True
    # Whether a call computes here, and so needs this machine's cores.
    runs_on_this_machine: ClassVar[bool] = False
    # True where no invoice stands behind the tokens, as with a subscription.
    cost_is_modelled: ClassVar[bool] = False
    # True where only a reply can say what it cost, so that no price is needed and none bounds a call.
    reports_cost: ClassVar[bool] = False
    # Whether the address may end in Azure's `?api-version=`.
    takes_api_version: ClassVar[bool] = False
    # A provider's own settings that decide no answer, and so may change after the first call.
    unfrozen_settings: ClassVar[frozenset[str]] = frozenset()
    # Settings that the first release lacked. Its locks name none of them, and later locks at least one.
    newer_settings: ClassVar[frozenset[str]] = frozenset()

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
    questions: dict[Name, Wording] = {}
    """This judge's own wording of any of the study's questions."""
    bound: Annotated[int, Field(ge=500)] | None = None
    """The most characters of an agent run in one request to this judge, which then reads every run whole."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if not url.startswith(("http://", "https://")) or may_hold_key(
            url, takes_api_version=cls.takes_api_version
        ):
            raise ValueError("give an http:// or https:// address with no key in it. Keys go in .env.")
        return url

    @model_validator(mode="after")
    def _whole_price(self) -> Self:
        if self.bills_output and self.price and self.price.input and self.price.output is None:
            raise ValueError("`price` needs `output` too: this provider charges for it.")
        return self

    @property
    def paid(self) -> bool:
        """Whether calls cost money, so that the judge needs a price and counts against the budget."""
        return True

    @property
    def gives_probabilities(self) -> bool:
        """Whether answers come with probabilities, which a cascade's first judge needs."""
        return True

    @property
    def takes_wording(self) -> bool:
        """Whether requests hold the words of the questions, so that `questions` can change them."""
        return self.makes_calls

    @property
    def uses_batches(self) -> bool:
        """Whether calls are submitted in one run and collected in a later one."""
        return False

    @property
    def code_version(self) -> str | None:
        """For a judge that is the user's own code, a hash of that code."""
        return None

    @property
    def least_reserved_usd(self) -> float:
        """What the budget reserves for a call of a judge that reports its cost, before any has shown more."""
        return 0.0

    def locate(self, layout: Layout, name: str) -> None:
        """Complete the settings of the judge `name` with what depends on the study's folder."""

    def questions_named(self) -> dict[str, Collection[str]]:
        """The names of questions that each of this judge's settings refers to, so that they can be checked."""
        return {}

    def extract_rules(self) -> dict[str, Any]:
        """The rules by which this judge's replies are read, as journals and policies store them."""
        return {}

    def frozen(self) -> dict[str, Any]:
        """The settings that decide an answer, and so may not change after the first call."""
        free = (
            set(Judge.model_fields) - {"provider", "model", "questions", "bound"}
        ) | self.unfrozen_settings
        return self.model_dump(mode="json", exclude=free, exclude_defaults=True)

    def frozen_like(self, locked: dict[str, Any]) -> dict[str, Any]:
        """The frozen settings to compare with a lock's, without those that are newer than the lock.

        Such settings may be added to keep the locked requests, whose hashes are still checked.
        """
        if self.newer_settings & locked.keys():
            return self.frozen()
        return {name: value for name, value in self.frozen().items() if name not in self.newer_settings}


class PromptedJudge(Judge):
    """A model that writes its answer as text, and so can be sent the user's own prompt."""

    bills_output = True

    prompt: list[PromptMessage] = []
    """Messages that are sent as written, in place of ours."""
    extract: dict[str, Extract] = {}
    """Where each question's answer stands in the reply. It may be mended after the run."""

    @field_validator("prompt")
    @classmethod
    def _has_a_user_message(cls, prompt: list[PromptMessage]) -> list[PromptMessage]:
        if prompt and not any(message.role == "user" for message in prompt):
            raise ValueError("needs a message with `role: user`.")
        return prompt

    def extract_rules(self) -> dict[str, Any]:
        """The judge's `extract`, as journals and policies store it."""
        return {name: rule.model_dump(exclude_defaults=True) for name, rule in self.extract.items()}

    def questions_named(self) -> dict[str, Collection[str]]:
        """The questions that `extract` has rules for."""
        return super().questions_named() | {"extract": self.extract}

    @property
    def takes_wording(self) -> bool:
        """Only without a `prompt`, which is sent as it is written."""
        return not self.prompt

    def frozen(self) -> dict[str, Any]:
        """The settings that decide a reply. Of a prompt's file that is its content, and not its name."""
        settings = {
            name: value for name, value in super().frozen().items() if name not in ("extract", "headers")
        }
        if self.prompt:
            settings["prompt"] = [{"role": part.role, "content": part.content} for part in self.prompt]
        return settings


class WritingJudge(PromptedJudge):
    """A model that writes its answer as text, behind a JSON API."""

    effort: Effort | None = None
    max_output_tokens: PositiveInt | None = None
    """Default: enough for the answer, and more where the model may think."""
    headers: dict[str, str | HeaderVariable] = {}
    """Further request headers. A secret one is given as `{env: VARIABLE}`."""
    extra_body: dict[str, Any] = {}
    """Further fields of the request. Objects merge with ours, and null removes one of ours."""

    @field_validator("headers")
    @classmethod
    def _sound_headers(cls, headers: dict[str, str | HeaderVariable]) -> dict[str, str | HeaderVariable]:
        check_headers(headers)
        return headers

    @field_validator("extra_body")
    @classmethod
    def _sound_extra_body(cls, extra_body: dict[str, Any]) -> dict[str, Any]:
        check_extra_body(extra_body)
        return extra_body
