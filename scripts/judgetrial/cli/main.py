"""The command line. Each command imports what it needs, so that all start quickly."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from judgetrial import __version__
from judgetrial.common.errors import UserError
from judgetrial.common.memory import prefer_system_allocator


def parser() -> argparse.ArgumentParser:
    """Describe the commands and their options."""
    top = argparse.ArgumentParser(
        prog="judgetrial", description="The few things that are not builds. Builds are `snakemake`."
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)
    project = argparse.ArgumentParser(add_help=False)
    project.add_argument("-d", "--directory", type=Path, default=Path(), help="the project's folder")

    init = commands.add_parser("init", help="make a project, or add a study to one")
    init.add_argument("directory", metavar="DIR", type=Path)
    init.add_argument(
        "--cases", metavar="FILE", type=Path, help="draft a study from this table, or folder of agent runs"
    )
    init.add_argument("--name", help="the study's name (default: the file's)")
    for setting in ("format", "encoding", "delimiter", "quoting", "sheet", "records", "header-row", "totals"):
        init.add_argument(f"--{setting}", help="as in a study file, where the table needs it")

    period = commands.add_parser(
        "next", parents=[project], help="add the next period's cases, to go through the frozen policy"
    )
    period.add_argument("study", metavar="NAME", help="the new study's name")
    period.add_argument(
        "--cases", metavar="FOLDER", type=Path, required=True, help="a folder of agent runs, or a table"
    )
    period.add_argument("--follows", metavar="STUDY", help="the study before it (default: the latest period)")
    period.add_argument(
        "--audit",
        metavar="SHARE",
        type=float,
        help="the share that the strong judge checks (default: as before)",
    )
    period.add_argument("--budget", metavar="USD", type=float, help="its `budget_usd` (default: as before)")

    status = commands.add_parser(
        "status", parents=[project], help="progress, spend, and calls that wait for a decision"
    )
    status.add_argument("studies", metavar="STUDY", nargs="*")

    resolve = commands.add_parser(
        "resolve", parents=[project], help="decide about what a run set aside, or why it stopped"
    )
    resolve.add_argument("study", metavar="STUDY")
    action = resolve.add_mutually_exclusive_group(required=True)
    for name, meaning in {
        "resend": "let the next live run send them again, which may pay twice",
        "failed": "count them as failed",
        "accept": "accept new model names, or else keep what is valid in a held reply, with any --answer",
    }.items():
        action.add_argument(f"--{name}", dest="action", action="store_const", const=name, help=meaning)
    action.add_argument("--go-on", metavar="JUDGE", help="keep paying for a judge that gives few answers")
    action.add_argument("--unfreeze", metavar="JUDGE", help="free the settings of a judge with no answer")
    action.add_argument(
        "--host", "--code", metavar="JUDGE", help="let a judge go on at its new address, or with its new code"
    )
    action.add_argument("--labels", action="store_true", help="log the labels that were mended in the table")
    action.add_argument("--afresh", action="store_true", help="go on without lost evidence, and pay again")
    resolve.add_argument("--mirror", metavar="DIR", type=Path, help="with --labels: copies of pinned sources")
    resolve.add_argument("--reason", required=True, help="kept with the evidence")
    resolve.add_argument(
        "--evaluation",
        metavar="ID",
        action="append",
        default=[],
        help="only this one, or this batch (repeatable)",
    )
    resolve.add_argument(
        "--answer", metavar="QUESTION=LABEL", action="append", default=[], help="with --accept"
    )
    resolve.add_argument(
        "--stalled", action="store_true", help="also those tried without an answer and still pending"
    )

    verify = commands.add_parser(
        "verify", parents=[project], help="check every hash from source to report, offline"
    )
    verify.add_argument("studies", metavar="STUDY", nargs="*")
    verify.add_argument("--mirror", metavar="DIR", type=Path, help="where copies of pinned sources lie")

    publish = commands.add_parser(
        "publish", parents=[project], help="write a copy of a study that holds no case text"
    )
    publish.add_argument("study", metavar="NAME")
    publish.add_argument("target", metavar="DIR", type=Path, help="the project to make, or to add it to")
    publish.add_argument(
        "--keep-names", action="store_true", help="keep ids, families and groups that look like text"
    )
    publish.add_argument("--mirror", metavar="DIR", type=Path, help="where copies of pinned sources lie")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit status."""
    parsed = parser().parse_args(arguments)
    prefer_system_allocator()
    # A terminal that lacks a letter of a study's name must not end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        import_module(f"judgetrial.cli.{parsed.command}").run(parsed)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
