"""A loopback judge that costs almost no CPU, so that a benchmark measures its client.

python benchmarks/loopback.py PORT LATENCY_SECONDS
"""

import asyncio
import sys
import zlib

import msgspec

encode = msgspec.json.encode


def chat(request, luck):
    """Bare text for the peers, and the requested JSON for a client that sends a schema."""
    text = "ABCD"[luck % 4]
    if form := request.get("response_format"):
        fields = form["json_schema"]["schema"]["properties"]
        text = encode(
            {name: field.get("enum", [True, False])[luck % 2] for name, field in fields.items()}
        ).decode()
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 150, "completion_tokens": 2, "total_tokens": 152}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [choice],
        "usage": usage,
    }


def systemone(request, luck):
    def answer(question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": luck % 101 / 100}
        labels, top = list(question["criteria"]), (50 + luck % 51) / 100
        chances = dict.fromkeys(labels, 0) | {labels[luck % 2]: top, labels[1 - luck % 2]: round(1 - top, 2)}
        return {"type": "choice", "choice": labels[luck % 2], "confidence": top, "probabilities": chances}

    answers = {name: answer(question) for name, question in request["questions"].items()}
    return {"model": "mock", "answers": answers, "usage": {"input_tokens": 450, "output_tokens": 20}}


class Judge(asyncio.Protocol):
    calls = 0

    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        head, found, body = self.buffer.partition(b"\r\n\r\n")
        if not found or len(body) < int(
            head.lower().partition(b"content-length:")[2].partition(b"\r")[0] or 0
        ):
            return
        self.buffer = b""
        if head.startswith(b"GET"):
            self.send(Judge.calls)
            return
        Judge.calls += 1
        reply = (systemone if b"systemone" in head else chat)(msgspec.json.decode(body), zlib.crc32(body))
        asyncio.get_running_loop().call_later(LATENCY, self.send, reply)

    def send(self, reply):
        body = encode(reply)
        self.transport.write(
            b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
            % (len(body), body)
        )


async def serve(port):
    server = await asyncio.get_running_loop().create_server(Judge, "127.0.0.1", port, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    LATENCY = float(sys.argv[2])
    asyncio.run(serve(int(sys.argv[1])))
