"""A whole study file."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from judgetrial.common import limits
from judgetrial.providers import AnyJudge
from judgetrial.settings.alarm import AlarmSettings
from judgetrial.settings.base import Name, Settings, Share
from judgetrial.settings.cases import Cases, LabelReview, LaterLabels, Names
from judgetrial.settings.judges import Price
from judgetrial.settings.labelling import Labelling
from judgetrial.settings.questions import Condition, Question, Variant
from judgetrial.settings.requirements import Requirement
from judgetrial.settings.restore import Restore, Sha256
from judgetrial.study.cascade import Cascade

# The task of a study that has top-level `cases`.
MAIN = "main"
# Stages that the engine adds around the numbered ones.
DEV, CASCADE, ESCALATE = "dev", "cascade", "escalate"

Questions = Annotated[dict[Name, Question], Field(max_length=limits.QUESTIONS)]


class Task(Settings):
    """Cases, with the questions that are asked about them."""

    title: str | None = None
    cases: Cases = Field(default_factory=Cases.model_construct)
    """Only a restored study may leave it out, for cases whose text was not published."""
    questions: Questions = {}
    rubric: str | None = None
    """`review-signal`, or a YAML file of defect questions. Gold comes from the columns named like them."""
    conditions: Names = []
    """Default: all."""
    stage: NonNegativeInt = 0
    headline: bool = True
    """False keeps the task out of the verdict and of every summary over tasks."""
    authored: bool = False
    """Cases written for the study. They get a packet for an expert's review."""
    caveat: str | None = None
    """Shown wherever the task's results are."""

    @property
    def has_cases(self) -> bool:
        return "cases" in self.model_fields_set


class Rerun(Settings):
    """Asks again about a few cases of earlier stages."""

    tasks: Names
    n: PositiveInt
    """Cases from each task."""
    condition: Name | None = None
    repeats: NonNegativeInt = 0
    variants: dict[Name, Variant] = {}


class Stage(Settings):
    """A numbered step of a study, whose calls are made after those of the step before."""

    title: str | None = None
    review: str | None = None
    """The review file that the stage waits for."""
    rerun: Rerun | None = None


class Control(Settings):
    """Repeats the requests of the study that this one extends, unchanged."""

    manifest_hash: Sha256 | None = None
    """Default: the hash in that study's lock."""


class Study(Settings):
    """Everything in a study file."""

    title: str | None = None
    description: str | None = None
    language: Literal["en", "ko"] = "en"
    """The language of the report."""
    labelled_by: str | None = None
    credits: Names = []
    caveats: Names = []

    extends: Name | None = None
    """Starts from another study's settings. A key set to null is removed."""
    reuse: bool = False
    """A request takes the answer that any study of the project got to it from the same host."""
    follows: Name | None = None
    """Makes this the next period of another study: its questions, judges and frozen policy, on new cases."""
    audit: Annotated[float, Field(gt=0, le=1)] = 0.05
    """With `follows`, the share of the cheap judge's decisions that the strong one checks."""
    alarm: AlarmSettings = AlarmSettings()
    control: Control | None = None
    restore: Restore | None = None

    cases: Cases | None = None
    questions: Questions = {}
    rubric: str | None = None
    tasks: dict[Name, Task] = {}
    """Several sets of cases, in place of `cases`, `questions` and `rubric`."""
    conditions: dict[Name, Condition | None] = {}
    variants: dict[Name, Variant] = {}
    stages: dict[NonNegativeInt, Stage] = {}
    judges: Annotated[dict[Name, AnyJudge], Field(min_length=1)]
    baselines: Names | None = None
    """Judges asked about every case. Default: all, or none under an `agreement` policy."""
    dev_only: Names = []
    """Judges asked about the development cases alone, such as the wordings that lost there."""
    dev_stage: bool = True
    """False asks the development cases with the others, in a study without a cascade."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    cascade: Cascade | None = None
    budget_usd: NonNegativeFloat | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    label_review: LabelReview | None = None
    later_labels: list[LaterLabels] = []
    labelling: Labelling | None = None
    flip_seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    """The seed for differences between flip rates. Default: `seed`."""
    summary_conditions: Names = []
    """The conditions that the summary over cells covers. Default: all."""
    reference: Name | None = None
    """The judge that the others might replace. Default: the cascade's `then`, else the dearest, else the last."""
    margin: Share = 0.05
    """The loss of accuracy that the verdict tolerates in a cheaper judge."""
    repricings: dict[str, dict[Name, Price]] = {}
    """Named price lists at which the recorded tokens are costed as well."""
    require: list[Requirement] = []
    published: str | None = None
    """A file of published figures that the results must equal."""

    @model_validator(mode="after")
    def _has_cases(self) -> Self:
        if bool(self.cases) == bool(self.tasks):
            raise ValueError("give either `cases` and `questions`, or `tasks`.")
        return self

    @cached_property
    def all_tasks(self) -> dict[str, Task]:
        """The tasks by name. Top-level `cases` and `questions` are one task, `main`."""
        if not self.cases:
            return self.tasks
        return {MAIN: Task.model_construct(cases=self.cases, questions=self.questions, rubric=self.rubric)}

    @property
    def sets_margin(self) -> bool:
        """Whether the study file states its `margin`, which then holds for a cascade with a `recall` too."""
        return "margin" in self.model_fields_set

    @property
    def baseline_judges(self) -> list[str]:
        """The judges that are asked about every case."""
        judges = [name for name in self.judges if name not in self.dev_only]
        if self.baselines is not None:
            return [name for name in judges if name in self.baselines]
        cascade = self.cascade
        # A pile without labels would pay the strong judge for every case, which the cascade is there to avoid.
        on_a_pile = cascade and (cascade.policy.audits or (self.draws_its_dev_cases and not cascade.shadow))
        return [] if on_a_pile else judges

    @property
    def certifies_from_draw(self) -> bool:
        """Whether the cascade's policy is fitted on the labels of a random draw, and waits for them."""
        is_drawn = bool(self.labelling and self.labelling.goal == "policy")
        return is_drawn and bool(self.cascade and self.cascade.policy.needs_dev_answers)

    @property
    def draws_its_dev_cases(self) -> bool:
        """Whether the drawn cases take the place of a `dev` split."""
        return self.certifies_from_draw and not self.has_split

    def waits_for_policy(self, stage: str) -> bool:
        """Whether a stage's calls come only after the cascade's policy is frozen."""
        if self.draws_its_dev_cases:
            return stage == ESCALATE
        return bool(self.cascade) and stage != DEV

    @property
    def fitting_variant(self) -> str:
        """The pass of the cheap judge that a certified policy is fitted on: the cascade's own, or the baseline's."""
        return CASCADE if self.draws_its_dev_cases and CASCADE in self.stage_judges else ""

    @property
    def fitting_stages(self) -> list[str]:
        """The stages in which the cheap judge gives the answers that a certified policy is fitted on."""
        if not self.draws_its_dev_cases:
            return [DEV]
        return [CASCADE] if self.fitting_variant else [str(task.stage) for task in self.all_tasks.values()]

    @property
    def has_split(self) -> bool:
        """Whether any task divides its cases into development and evaluation cases."""
        return any(task.cases.split for task in self.all_tasks.values())

    def conditions_of(self, task: Task) -> dict[str, Condition]:
        """The conditions under which a task is asked. A study without any has one, whose name is empty."""
        names = task.conditions or list(self.conditions) or [""]
        return {name: self.conditions.get(name) or Condition() for name in names}

    def cascade_questions(self, task: Task) -> list[str]:
        """The names of a task's questions that the cascade routes on. Empty for a task that it does not cover."""
        if not self.cascade:
            return []
        names = self.cascade.questions or list(task.questions)
        return names if all(name in task.questions for name in names) else []

    def defect_questions(self, task: Task) -> list[str]:
        """The nouls that together say whether a case has a defect: the cascade's, or else a rubric's."""
        names = self.cascade_questions(task) or (task.questions if task.rubric or task.cases.defect else [])
        return [name for name in names if task.questions[name].type == "noul"]

    @property
    def has_review_queue(self) -> bool:
        """Whether the study lists its cases for review, as a period and a cascade over defect questions do."""
        if self.follows:
            return True
        tasks = self.all_tasks.values()
        return any(self.cascade_questions(task) and self.defect_questions(task) for task in tasks)

    def cascade_condition(self, task: Task) -> str:
        return (self.cascade and self.cascade.condition) or next(iter(self.conditions_of(task)))

    @cached_property
    def stage_judges(self) -> dict[str, list[str]]:
        """The stages in order, each with the judges that it calls."""
        stages: dict[str, list[str]] = {}
        cascade, baselines = self.cascade, self.baseline_judges
        if self.has_split and (cascade or self.dev_stage):
            asked = {*baselines, *self.dev_only}
            if cascade and cascade.policy.needs_dev_answers:
                asked.add(cascade.first)
            stages[DEV] = [name for name in self.judges if name in asked]
        for number in sorted({task.stage for task in self.all_tasks.values()} | set(self.stages)):
            stages[str(number)] = baselines
        if cascade and cascade.then and not cascade.shadow:
            stages |= {CASCADE: [cascade.first], ESCALATE: [cascade.then]}
        return {stage: judges for stage, judges in stages.items() if judges}

    def decides_routes(self, judge: str, stage: str) -> bool:
        """Whether the cascade's routes depend on this judge's answers in this stage."""
        if self.cascade is None:
            return False
        if stage == ESCALATE:
            return self.cascade.policy.audits
        fitted_on = stage in self.fitting_stages and self.cascade.policy.needs_dev_answers
        return judge == self.cascade.first and (stage == CASCADE or fitted_on)

    def shards(self, judge: str, stage: str) -> int:
        """How many jobs share a judge's calls in a stage."""
        # An audit decides each round from all the answers before it, so it is one job.
        audited = stage == ESCALATE and self.cascade and self.cascade.policy.audits
        return 1 if audited else self.judges[judge].shards

    def response_shards(self) -> list[tuple[str, str, int]]:
        """The judge, stage and shard of every calling job."""
        pairs = ((judge, stage) for stage, judges in self.stage_judges.items() for judge in judges)
        return [
            (judge, stage, shard)
            for judge, stage in pairs
            if self.judges[judge].makes_calls
            for shard in range(self.shards(judge, stage))
        ]

    def reviews(self, stage: str) -> dict[str, str]:
        """The gates that a stage waits for, as stage and file. Unnumbered stages wait for all."""
        gates = {str(number): s.review for number, s in self.stages.items() if s.review}
        return {number: file for number, file in gates.items() if number == stage or not stage.isdigit()}

    @property
    def only_recorded(self) -> bool:
        return all(not judge.makes_calls for judge in self.judges.values())

    @property
    def cuts_runs(self) -> bool:
        """Whether any task cuts a long agent run to one packet."""
        return any(task.cases.long_runs == "cut" for task in self.all_tasks.values())

    def design(self) -> dict[str, Any]:
        """The settings that freeze at the first call. Cases and labels freeze through the manifest."""
        asked = {"type", "instructions", "options", "levels", "criteria", "hypothesis"}
        tasks = {
            name: {
                "questions": {q: _plain(question, asked) for q, question in task.questions.items()},
                "state": [*task.cases.seen],
                **_plain(task, {"conditions", "stage"}),
                **_plain(task.cases, {"sample", "bound"}),
            }
            for name, task in self.all_tasks.items()
        }
        return {
            **(tasks[MAIN] if self.cases else {"tasks": tasks}),
            "judges": {name: judge.frozen() for name, judge in self.judges.items()},
            "baselines": sorted(self.baseline_judges),
            **({"dev_only": sorted(set(self.dev_only))} if self.dev_only else {}),
            "stages": {str(n): _plain(s, {"rerun"}) for n, s in self.stages.items() if s.rerun},
            **_plain(
                self, {"conditions", "variants", "repeats", "cascade", "seed", "follows", "audit", "alarm"}
            ),
            # In a period it is a bound of the alarm.
            **(_plain(self, {"margin"}) if self.follows else {}),
        }


def _plain(settings: Settings, keys: set[str]) -> dict[str, Any]:
    # Defaults are left out, so that a setting added in a later release changes no stored design.
    return settings.model_dump(mode="json", include=keys, exclude_defaults=True)
