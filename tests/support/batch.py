"""OpenAI's files and batches on the loopback server. A batch ends only when a test ends it."""

import json

from aiohttp import web

from support.server import Server, error


class BatchServer(Server):
    """`trouble` maps a step (upload, create, list, retrieve, content) to what goes wrong the next time.

    That is an `error(...)`; or "drop", which does nothing; or "lose", which does the work and drops the reply.
    """

    def __init__(self):
        super().__init__()
        self.stored, self.batches, self.trouble, self.steps = {}, {}, {}, []
        self.app.add_routes(
            [
                web.post("/v1/files", self._step("upload", self._upload)),
                web.get("/v1/files/{id}", self._step("file", self._describe)),
                web.get("/v1/files/{id}/content", self._step("content", self._content)),
                web.post("/v1/batches", self._step("create", self._create)),
                web.get("/v1/batches", self._step("list", self._list)),
                web.get("/v1/batches/{id}", self._step("retrieve", self._retrieve)),
            ]
        )

    def lines(self, batch):
        return [json.loads(line) for line in self.stored[batch["input_file_id"]].splitlines()]

    @property
    def sizes(self):
        return [len(self.lines(batch)) for batch in self.batches.values()]

    def end(self, status="completed", run=None):
        """End every open batch after its first `run` requests. Files list their lines backwards."""
        for batch in self.batches.values():
            if batch["status"] != "in_progress":
                continue
            lines, output, errors = self.lines(batch), [], []
            for line in lines[:run]:
                body = json.dumps(line["body"], separators=(",", ":"), ensure_ascii=False).encode()
                call, reply = self.receive(line["url"], body, {})
                fault = self.fault(call, reply)
                code, reply = (200, reply) if fault is None else (fault.status, json.loads(fault.body))
                response = {"status_code": code, "request_id": f"req_{call.number}", "body": reply}
                row = {"custom_id": line["custom_id"], "response": response, "error": None}
                (output if code == 200 else errors).append(row)
            if status == "expired":
                expired = {"response": None, "error": {"code": "batch_expired", "message": "Out of time."}}
                errors += [{"custom_id": line["custom_id"]} | expired for line in lines[run:]]
            if status == "failed":
                batch["errors"] = {
                    "data": [{"code": "token_limit_exceeded", "message": "The queue is full."}]
                }
            counts = {"total": len(lines), "completed": len(output), "failed": len(errors)}
            batch |= {"status": status, "request_counts": counts}
            for field, rows in (("output_file_id", output), ("error_file_id", errors)):
                if rows:
                    batch[field] = self._store("".join(json.dumps(row) + "\n" for row in rows[::-1]).encode())

    def _store(self, content):
        self.stored[name := f"file-{len(self.stored) + 1}"] = content
        return name

    def _step(self, step, handler):
        async def handle(request):
            self.steps.append(step)
            trouble = self.trouble.pop(step, None)
            if isinstance(trouble, web.Response):
                return trouble
            try:
                reply = {} if trouble == "drop" else await handler(request)
            except KeyError:
                return error(404)
            if trouble:
                request.transport.close()
            return web.Response(body=reply) if isinstance(reply, bytes) else web.json_response(reply)

        return handle

    async def _upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch"
        with form["file"].file as content:
            return {"id": self._store(content.read()), "object": "file"}

    async def _describe(self, request):
        return {"id": (name := request.match_info["id"]), "object": "file", "bytes": len(self.stored[name])}

    async def _content(self, request):
        return self.stored[request.match_info["id"]]

    async def _create(self, request):
        name = f"batch_{len(self.batches) + 1}"
        own = {"id": name, "object": "batch", "created_at": 0, "status": "in_progress"}
        self.batches[name] = await request.json() | own
        return self.batches[name]

    async def _list(self, request):
        """Newest first, one to a page."""
        names = list(self.batches)[::-1]
        rest = names[names.index(request.query["after"]) + 1 :] if "after" in request.query else names
        return {
            "object": "list",
            "data": [self.batches[name] for name in rest[:1]],
            "has_more": len(rest) > 1,
        }

    async def _retrieve(self, request):
        return self.batches[request.match_info["id"]]
