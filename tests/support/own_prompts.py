"""A judge with a prompt of its own, and a server that replies to it in any provider's format."""

import json
import re

from support.project import settings

PRICE = {"input": 1, "output": 2}


def chat_reply(text, tokens=None):
    message = {"role": "assistant", "content": text}
    choice = {"message": message, "finish_reason": "stop", "logprobs": {"content": tokens}}
    return {"model": "m", "choices": [choice], "usage": {"prompt_tokens": 2000, "completion_tokens": 9}}


def messages_of(request):
    """The role and text of each message, in any provider's format."""

    def text(content):
        return content if isinstance(content, str) else "".join(part["text"] for part in content)

    if "contents" in request:
        system = [("system", text(request["systemInstruction"]["parts"]))]
        return system + [(turn["role"], text(turn["parts"])) for turn in request["contents"]]
    system = [("system", text(request["system"]))] if "system" in request else []
    turns = request.get("messages") or request["input"]
    return system + [(turn["role"], text(turn["content"])) for turn in turns]


def reply_to(request, text):
    """A reply that holds this text, in the format of the request."""
    if "contents" in request:
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 2000, "candidatesTokenCount": 9, "totalTokenCount": 2009}
        return {"modelVersion": "m", "candidates": [candidate], "usageMetadata": usage}
    reply = {"model": "m", "usage": {"input_tokens": 2000, "output_tokens": 9}}
    if "system" in request:
        content = [{"type": "text", "text": text}]
        return reply | {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}
    if "input" in request:
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        return reply | {"status": "completed", "output": [message]}
    return chat_reply(text)


def writes(server, write):
    """Make a server reply with `write(the last message's text)`. Returns the list of what it is sent."""
    sent = []

    def receive(path, body, headers, *_):
        request = json.loads(body)
        sent.append((request, {name.lower(): value for name, value in headers.items()}))
        call = type("Call", (), {"number": len(sent)})
        return call, reply_to(request, write(messages_of(request)[-1][1]))

    server.receive = receive
    return sent


def study(content="Judge {{ text }}", **judge):
    own = {"provider": "chat", "model": "m", "price": PRICE, "prompt": [{"role": "user", "content": content}]}
    return settings(judges={"mine": own | judge})


def truth(message):
    """The right answer about `cases(n)`, as the judge words it."""
    return "FINE" if int(re.search(r"case (\d+)", message)[1]) % 2 else "BROKEN"


def rule(broken="yes", fine="no"):
    return {"bad": {"pattern": "=> (.+)", "labels": {"BROKEN": broken, "FINE": fine}}}
