"""A first study file, guessed from a table's columns for the user to confirm."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from judgetrial.cli.drafting.answer_keys import shuffle_answers
from judgetrial.cli.drafting.columns import columns_of
from judgetrial.cli.drafting.logs import log_facts
from judgetrial.cli.drafting.roles import assign_roles, refuse_missing_header
from judgetrial.common.errors import UserError
from judgetrial.inputs.logs.table import LogTable
from judgetrial.inputs.runs.read import read_packets
from judgetrial.inputs.sources import READER_SETTINGS
from judgetrial.inputs.tables.read import read_table
from judgetrial.settings.cases import Cases, Source


class Draft(NamedTuple):
    """A drafted study: the text of its study file, and of any other files that it reads, by name."""

    study: str
    files: dict[str, str]


def draft_table(path: Path, source: Source) -> Draft:
    """Write a first study file for a table, guessing the role of each column."""
    table = read_table(path, str(path), **source.model_dump(include=READER_SETTINGS))
    if isinstance(table, LogTable):
        return Draft(_render("log.yaml", source, **log_facts(table)), {})
    if not table.places:
        raise UserError(f"{path}: has a header and no cases.")
    columns, files = columns_of(table), {}
    if source.header_row is None:
        refuse_missing_header(table.name, columns)
    if shuffled := shuffle_answers(table, columns):
        name = f"{path.stem}-shuffled.jsonl"
        files[name] = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in shuffled.table.rows)
        source, columns = Source(file=name), columns_of(shuffled.table)
    return Draft(_render("table.yaml", source, roles=assign_roles(columns), shuffled=shuffled), files)


def draft_runs(path: Path, source: Source) -> Draft:
    """Write a first study file for a folder or file of agent runs."""
    bound = Cases.model_fields["bound"].default
    runs = read_packets(path, str(path), bound=bound, checks={})
    return Draft(_render("runs.yaml", source, bound=bound, runs=len(runs)), {})


def _quoted(value: object) -> str:
    """Write a value as YAML on one line, in quotes only where it needs them."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_quoted(key)}: {_quoted(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_quoted, value)) + "]"
    text = str(value)
    plain = re.fullmatch(r"\w[\w.-]*(?: [\w.-]+)*", text) and text != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)


def _render(template: str, source: Source, **facts: object) -> str:
    """Fill in one of the templates of a study file."""
    loader = PackageLoader("judgetrial.cli")
    environment = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["q"] = _quoted
    # A line break in a column's name must not end a comment.
    environment.filters["line"] = lambda text: " ".join(text.split())
    return environment.get_template(f"{template}.j2").render(
        source=source.model_dump(exclude_none=True), **facts
    )
