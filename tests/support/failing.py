"""The small studies in shared/failing, with a server that gives each case the reply that its folder holds."""

import re
import shutil

from aiohttp import web

from support import shared
from support.wire import Call


def serve_failing(project, server, name):
    """Copy the study `name` into the project as `s`, and make the server answer as its folder says.

    Case `CASE-n` gets `reply-n.json`, or else `reply.json`. `reply-n.400.json` is sent with that status, and
    `first-n.json` only the first time.
    """
    folder = shared(f"failing/{name}")
    study = (folder / "study.yaml").read_text().replace("http://127.0.0.1:PORT", server.url)
    shutil.copyfile(folder / "cases.csv", project.write(study) / "cases.csv")

    def receive(path, body, headers):
        # Without `structured`, a request has no schema from which the server could make a reply of its own.
        server.sent[body] += 1
        server.calls.append(Call(path, body, {}, dict(headers), len(server.calls) + 1, server.sent[body]))
        return server.calls[-1], {}

    def reply(call, _):
        case = re.search(rb"CASE-(\d+)", call.body)[1].decode()
        files = [f"reply-{case}.400.json", f"reply-{case}.json", "reply.json"]
        if call.attempt == 1:
            files.insert(0, f"first-{case}.json")
        path = next(folder / file for file in files if (folder / file).exists())
        status = 400 if ".400." in path.name else 200
        return web.Response(body=path.read_bytes(), status=status, content_type="application/json")

    server.receive, server.fault = receive, reply
