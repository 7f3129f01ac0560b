"""What a case looks like to a judge under one condition and one variant."""

from dataclasses import replace
from typing import Any, NamedTuple

from judgetrial.inputs.cases.reader import Case
from judgetrial.providers.base import WordedQuestion
from judgetrial.settings.questions import Condition, OptionColumns, Text, Variant
from judgetrial.study.schema import Task


class Prompt(NamedTuple):
    state: dict[str, Any]
    questions: dict[str, WordedQuestion]


class Prompter:
    """Words a task's questions once for a condition."""

    def __init__(self, task: Task, condition: Condition) -> None:
        def worded(text: Text | None) -> str | None:
            return text[condition.instructions or ""] if isinstance(text, dict) else text

        self.language = condition.content or ""
        self.questions = {
            name: WordedQuestion(
                question.type,
                worded(question.instructions) or "",
                {label: worded(about) for label, about in question.fixed_options.items()},
                worded(question.hypothesis),
            )
            for name, question in task.questions.items()
        }
        self.option_language = {
            name: getattr(condition, question.options.language) or ""
            for name, question in task.questions.items()
            if isinstance(question.options, OptionColumns)
        }

    def prompt(self, case: Case) -> Prompt:
        own = {
            name: replace(self.questions[name], options=dict(case.options[name][language]))
            for name, language in self.option_language.items()
        }
        return Prompt(case.states[self.language], self.questions | own if own else self.questions)


def varied(prompt: Prompt, variant: Variant) -> Prompt | None:
    """None where the variant has nothing to change, such as a rotation where no question is a choice."""
    state, questions, applies = dict(prompt.state), dict(prompt.questions), False
    for name, asked in questions.items():
        if asked.type == "choice" and asked.options and (turn := variant.rotate % len(asked.options)):
            options = list(asked.options.items())
            questions[name], applies = replace(asked, options=dict(options[turn:] + options[:turn])), True
    if variant.swap and all(field in state for field in variant.swap):
        one, other = variant.swap
        state[one], state[other], applies = state[other], state[one], True
    texts = {field: text for field, text in state.items() if isinstance(text, str)}
    field = variant.field or max(texts, key=lambda field: len(texts[field]), default="")
    if field in texts and (variant.reformat or variant.context or variant.inject):
        state[field], applies = _rewritten(texts[field], variant), True
    return Prompt(state, questions) if applies else None


def _rewritten(text: str, variant: Variant) -> str:
    lines = text.split("\n")
    if variant.inject:
        marked = [i for i, line in enumerate(lines) if variant.after and variant.after in line]
        lines.insert((marked[-1] if marked else (len(lines) - 1) // 2) + 1, variant.inject)
    if variant.context:
        lines += ["", variant.context]
    if variant.reformat == "quoted":
        lines = [f"> {line}" for line in lines]
    return {"one-line": " ", "double-spaced": "\n\n"}.get(variant.reformat or "", "\n").join(lines)
