"""Write `wrapped-replies/` with the code of commit 8a3dc40, as `format-1/README.md` says for its own studies.

In these cascades some replies hold a think block, which that commit could not read.
"""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from make_format_1 import CHAT, study, tickets
from scripted import answer, ticket_number

from support.project import KEY, Project
from support.server import Server

TARGET = Path(__file__).parent / "wrapped-replies"
# With its own limit, a judge's requests are the same today.
JUDGES = {name: CHAT | {"model": name, "max_output_tokens": 128} for name in ("cheap", "strong")}
POLICIES = {
    "fitted": {"max_error": 0.25, "confidence": 0.8},
    "pile": {"agreement": 0.7, "confidence": 0.8},
}


def think_aloud(call, reply):
    """A `Server.fault` that puts a think block before some answers of each judge."""
    if ticket_number(call) % {"cheap": 4, "strong": 5}[call.model] == 1:
        message = reply["choices"][0]["message"]
        message["content"] = "<think>Hm.</think>" + message["content"]


def main():
    with TemporaryDirectory() as root, Server() as server:
        os.environ.update(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=f"{server.url}/v1")
        server.answer, server.fault = answer, think_aloud
        project = Project(root)
        shutil.rmtree(TARGET, ignore_errors=True)
        for name, policy in POLICIES.items():
            cascade = {"first": "cheap", "then": "strong", "policy": policy}
            is_fitted = name == "fitted"
            rows = tickets(26, 16 if is_fitted else 0)
            project.write(study(["desk"], JUDGES, split=is_fitted, cascade=cascade), rows, name)
            project.live(name)
            layout = project.layout(name)
            shutil.rmtree(layout.scratch)
            shutil.copytree(layout.folder, TARGET / name)
            shutil.copyfile(layout.results / "routing.csv", TARGET / f"{name}-routing.csv")


if __name__ == "__main__":
    main()
