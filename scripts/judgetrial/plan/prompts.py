"""What a case looks like to a judge under one condition and one variant."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import Struct

from judgetrial.inputs.cases.reader import Case
from judgetrial.providers.base import WordedQuestion
from judgetrial.settings.questions import Condition, OptionColumns, Text, Variant
from judgetrial.settings.wording import Wording
from judgetrial.study.schema import Task


class Prompt(Struct, frozen=True, gc=False):
    """What a judge is shown of one case: its state and the worded questions."""

    state: dict[str, Any]
    questions: dict[str, WordedQuestion]


class Prompter:
    """Makes the prompts of a task's cases in the languages of one condition."""

    def __init__(self, task: Task, condition: Condition) -> None:
        self.task = task
        self.question_language = condition.instructions or ""
        self.language = condition.content or ""
        self.questions = {
            name: WordedQuestion(
                question.type,
                self._translated(question.instructions) or "",
                {label: self._translated(about) for label, about in question.fixed_options.items()},
                self._translated(question.hypothesis),
            )
            for name, question in task.questions.items()
        }
        self.option_language = {
            name: getattr(condition, question.options.language) or ""
            for name, question in task.questions.items()
            if isinstance(question.options, OptionColumns)
        }

    def _translated(self, text: Text | None) -> str | None:
        """A text in the language of the questions, if it has one for each language."""
        return text[self.question_language] if isinstance(text, dict) else text

    def reworded(
        self, questions: dict[str, WordedQuestion], wordings: Mapping[str, Wording]
    ) -> dict[str, WordedQuestion]:
        """Put these questions in one judge's own words. Their labels stay, in the order that they have."""
        own = {
            name: self._reworded(questions[name], wording, wording.descriptions(self.task.questions[name]))
            for name, wording in wordings.items()
            if name in questions
        }
        return questions | own if own else questions

    def _reworded(
        self, asked: WordedQuestion, wording: Wording, descriptions: dict[str, Text]
    ) -> WordedQuestion:
        return replace(
            asked,
            instructions=self._translated(wording.instructions) or asked.instructions,
            options=asked.options | {label: self._translated(text) for label, text in descriptions.items()},
            hypothesis=self._translated(wording.hypothesis) or asked.hypothesis,
        )

    def prompt(self, case: Case) -> Prompt:
        """The prompt for one case, with its own options where they come from its columns."""
        state = case.states[self.language]
        if not self.option_language:
            return Prompt(state, self.questions)
        own = {
            name: replace(self.questions[name], options=dict(case.options[name][language]))
            for name, language in self.option_language.items()
        }
        return Prompt(state, self.questions | own)


def varied(prompt: Prompt, variant: Variant) -> Prompt | None:
    """Apply a variant to a prompt. None if it has nothing to change, as for a rotation with no choice question."""
    state, questions, applies = dict(prompt.state), dict(prompt.questions), False
    for name, asked in questions.items():
        if asked.type == "choice" and asked.options and (turn := variant.rotate % len(asked.options)):
            options = list(asked.options.items())
            questions[name] = replace(asked, options=dict(options[turn:] + options[:turn]))
            applies = True
    if variant.swap and all(field in state for field in variant.swap):
        one, other = variant.swap
        state[one], state[other] = state[other], state[one]
        applies = True
    texts = {field: text for field, text in state.items() if isinstance(text, str)}
    field = variant.field or max(texts, key=lambda field: len(texts[field]), default="")
    if field in texts and (variant.reformat or variant.context or variant.inject):
        state[field] = _rewritten(texts[field], variant)
        applies = True
    return Prompt(state, questions) if applies else None


def _rewritten(text: str, variant: Variant) -> str:
    """A text with the variant's injected line, added context and reformatting."""
    lines = text.split("\n")
    if variant.inject:
        marked = [i for i, line in enumerate(lines) if variant.after and variant.after in line]
        line_before = marked[-1] if marked else (len(lines) - 1) // 2
        lines.insert(line_before + 1, variant.inject)
    if variant.context:
        lines += ["", variant.context]
    if variant.reformat == "quoted":
        lines = [f"> {line}" for line in lines]
    separator = {"one-line": " ", "double-spaced": "\n\n"}.get(variant.reformat or "", "\n")
    return separator.join(lines)
