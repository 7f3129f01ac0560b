"""A scripted provider on the loopback address, which counts what it is sent."""

import asyncio
import json
import threading
from collections import Counter

from aiohttp import web

from support.wire import REPLIES, Call, billed_usage, replier


def first_option(call, name, kind, labels):
    return 0.9 if kind == "noul" else labels[0]


def error(status, body=None, **headers):
    """A failure for `Server.fault` to return. `retry_after=1` sets that header."""
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return web.json_response(
        body or {"error": {"message": f"scripted {status}"}}, status=status, headers=named
    )


class Server:
    """Script it through attributes.

    answer(call, name, kind, labels): P(yes) for a noul; else a label, or label to probability.
    write(call): the text that a model writes, in place of `answer`; None for JSON that holds the answers.
    fault(call, reply): None to send `reply`, which it may edit; `error(...)`; or "drop", "half" or "hang".
    tokens(call): the input tokens to report. `latency` is in seconds.
    """

    def __init__(self):
        self.answer, self.fault, self.latency = first_option, lambda call, reply: None, 0
        self.write = lambda call: None
        self.tokens = lambda call: len(call.body) // 4
        self.calls, self.sent, self.billed, self.files = [], Counter(), [], {}
        self.in_flight = self.most_in_flight = 0
        self.app = web.Application(client_max_size=1 << 28)
        self.app.add_routes(
            [*(web.post(path, self._judge) for path in REPLIES), web.get("/files/{name:.*}", self._file)]
        )

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self.runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.05)
        self.loop.run_until_complete(self.runner.setup())
        self.loop.run_until_complete(web.TCPSite(self.runner, "127.0.0.1", 0, backlog=1024).start())
        self.url = f"http://127.0.0.1:{self.runner.addresses[0][1]}"
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    async def _close(self):
        await self.runner.cleanup()
        hanging = asyncio.all_tasks() - {asyncio.current_task()}
        for task in hanging:
            task.cancel()
        await asyncio.gather(*hanging, return_exceptions=True)

    def receive(self, path, body, headers):
        """Count a call, and make the reply that it would get if nothing went wrong."""
        self.sent[body] += 1
        call = Call(path, body, json.loads(body), dict(headers), len(self.calls) + 1, self.sent[body])
        self.calls.append(call)
        answers = {name: self.answer(call, name, *question) for name, question in call.questions.items()}
        text = self.write(call)
        return call, replier(path)(call, answers if text is None else text, self.tokens(call))

    async def _judge(self, request):
        call, reply = self.receive(request.path, await request.read(), request.headers)
        call.query = dict(request.query)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.latency)
            fault = self.fault(call, reply)
            if isinstance(fault, web.Response):
                return fault
            self.billed.append((call, billed_usage(reply)))
            body = json.dumps(reply).encode()
            if fault == "hang":
                await asyncio.sleep(60)
            if fault == "half" and request.transport:
                request.transport.write(
                    b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body[:40])
                )
            if fault and request.transport:
                request.transport.close()
            return web.Response(
                body=body, content_type="application/json", headers={"x-request-id": str(call.number)}
            )
        finally:
            self.in_flight -= 1

    async def _file(self, request):
        name = request.match_info["name"]
        return web.Response(body=self.files[name]) if name in self.files else web.Response(status=404)
