"""Find the runs in a file of messages, and the prompt, task and reply that a record keeps beside them."""

import re
from collections.abc import Iterator
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.inputs.runs.messages.content import Json, as_list, as_object
from judgetrial.inputs.runs.messages.conversation import is_message, is_message_list, read_messages
from judgetrial.inputs.runs.model import Corrupt, Run, Step, scalar_fields
from judgetrial.inputs.runs.run_file import RunFile, RunFormat

# A record with one of these keys is meant as a run, so whatever is wrong with it is reported.
RUN_KEYS = ("messages", "traj")
# Responses and Gemini take a lone prompt as text under these.
PROMPT_KEYS = ("input", "contents")
SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction", "system_prompt")
ASSISTANT = re.compile(r'"role":\s*"assistant"')


def matches(file: RunFile) -> bool:
    """Whether a JSON file holds messages, even in a layout that `read` will refuse."""
    return file.is_json and (
        is_message_list(file.values)
        or any(holds_run(record) for _, record in _records(file))
        or bool(ASSISTANT.search(file.text))
    )


def read(file: RunFile) -> Iterator[Run]:
    """Read a file that is one list of messages, or whose records each hold one."""
    if is_message_list(file.values) and not any(map(holds_run, file.values)):
        yield read_run(file.values)
        return
    records = list(_records(file))
    if not any(holds_run(record) for _, record in records):
        raise Corrupt("it has messages, but not as runs; put each run's list under 'messages'")
    for place, record in records:
        try:
            yield read_run(record)
        except Corrupt as error:
            file.report(place, error)


def _records(file: RunFile) -> Iterator[tuple[str, object]]:
    """Give each record of a file with its place, looking inside a wrapper such as {"runs": [...]}."""
    for number, value in file.records:
        place = f"{file.unit} {number}"
        wrapped = []
        if isinstance(value, dict) and not holds_run(value):
            for inner in value.values():
                if isinstance(inner, list) and any(map(holds_run, inner)):
                    wrapped += inner
        for position, record in enumerate(wrapped, 1):
            yield f"{place}, run {position}", record
        if not wrapped:
            yield place, value


def holds_run(record: object) -> bool:
    """Whether a record is meant as a run: a list of messages, or an object with one."""
    return is_message_list(record) or (isinstance(record, dict) and bool(_run_keys(_unpaired(record))))


def read_run(record: object) -> Run:
    """Read one run from a list of messages, or from an object whose scalars become its fields."""
    if isinstance(record, list):
        return Run(read_messages(record))
    body = _unpaired(as_object(record))
    if not (keys := _run_keys(body)):
        raise Corrupt("no list of messages, though other records of this file have one")
    if len(keys) > 1:
        raise Corrupt(f"{brief(keys[0])} and {brief(keys[1])} both hold messages; name the run 'messages'")
    messages = body[keys[0]]
    if keys[0] in PROMPT_KEYS and isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if isinstance(messages, list):
        reply = _reply(body, keys[0])
        if messages[len(messages) - len(reply) :] != reply:
            messages = messages + reply
    steps = read_messages(messages, _system_prompt(body))
    return Run(_with_task(steps, body.get("question")), scalar_fields(body))


def _unpaired(record: Json) -> Json:
    """Lift the request of a logged request and response into the record itself."""
    if isinstance(record.get("request"), dict) and isinstance(record.get("response"), dict):
        return {**record["request"], **record}
    return record


def _run_keys(record: Json) -> list[str]:
    """Find the keys under which a record holds its messages."""
    # A number under such a key is a count in some summary.
    named = [key for key in RUN_KEYS if not isinstance(record.get(key, 0), int | float)]
    prompts = [key for key in PROMPT_KEYS if isinstance(record.get(key), str | list)]
    if not named and prompts and _reply(record):
        named = prompts
    return named[:1] or [key for key, value in record.items() if is_message_list(value)]


def _reply(record: Json, run_key: str = "") -> list[Any]:
    """List the messages of the API's response that a record holds besides those under `run_key`.

    Only the shapes of the APIs count, since any other output beside a run may be its answer key.
    """
    response = as_object(record.get("response")) or record
    if response.get("type") == "message" and is_message(response):
        return [response]
    output = response.get("output")
    if run_key != "output" and isinstance(output, list) and all(map(_is_output_item, output)):
        return output
    messages = [
        as_object(output).get("message"),
        *(as_object(choice).get("message") for choice in as_list(response.get("choices"))),
        *(as_object(candidate).get("content") for candidate in as_list(response.get("candidates"))),
    ]
    return list(filter(is_message, messages))


def _is_output_item(value: object) -> bool:
    """Whether a value is an item of the output of OpenAI's Responses."""
    item = as_object(value)
    return "type" in item and bool(item.keys() & {"role", "id", "call_id", "summary"})


def _system_prompt(record: Json) -> object:
    """Find the system prompt that a record keeps beside its messages, or in its `config` as Gemini's SDK does."""
    places = (record, as_object(record.get("config")))
    prompts = [place[key] for place in places for key in SYSTEM_KEYS if _is_prompt(key, place.get(key))]
    return prompts[0] if len(prompts) == 1 else prompts


def _is_prompt(key: str, value: object) -> bool:
    """Whether the value under one of `SYSTEM_KEYS` is a prompt, rather than facts about some system."""
    if isinstance(value, dict):
        return key == "system_prompt" or bool(value.keys() & {"parts", "text", "content"})
    return bool(value) and isinstance(value, str | list)


def _with_task(steps: list[Step], question: object) -> list[Step]:
    """Start a team's run with the record's question, if no user speaks in it."""
    if not isinstance(question, str) or any(step.kind == "user" for step in steps):
        return steps
    if not any(step.speaker for step in steps):
        return steps
    for step in steps:
        if step.call is not None:
            step.call += 1
    return [Step("user", question, 1), *steps]


FORMAT = RunFormat("lists of messages", matches, read)
