"""Each provider's wire format, from the server's side. It shares no code with the product."""

import json
import math
import re
from dataclasses import dataclass, field


@dataclass
class Call:
    path: str
    body: bytes
    request: dict
    headers: dict
    number: int  # among all calls, from 1
    attempt: int  # among calls with this body, from 1
    query: dict = field(default_factory=dict)

    @property
    def model(self):
        if "contents" in self.request:
            return self.path.rpartition("/")[2].removesuffix(":generateContent")
        return self.request["model"]

    @property
    def messages(self):
        """What a model that writes text is told, as Chat Completions would list it."""
        request = self.request
        if "contents" in request:
            system = request.get("systemInstruction", {}).get("parts", [])
            turns = [("system", part["text"]) for part in system] + [
                ({"user": "user", "model": "assistant"}[turn["role"]], _joined(turn["parts"]))
                for turn in request["contents"]
            ]
        else:
            system = request.get("system", [])
            turns = (
                [("system", system)] if isinstance(system, str) else [("system", b["text"]) for b in system]
            )
            listed = request.get("input") or request["messages"]
            turns += [(turn["role"], _joined(turn["content"])) for turn in listed]
        return [{"role": role, "content": content} for role, content in turns]

    @property
    def schema(self):
        """The JSON Schema that the answer must follow, or None."""
        request = self.request
        form = (
            request.get("text", {}).get("format")
            or request.get("response_format", {}).get("json_schema")
            or request.get("output_config", {}).get("format", {})
        )
        return form.get("schema") or request.get("generationConfig", {}).get("responseJsonSchema")

    @property
    def state(self):
        request = self.request
        if "state" in request:
            return request["state"]
        if "questions" in request:
            return request["input"][-1]["content"][0]["data"]
        content = self.messages[-1]["content"]
        return next(json.loads(part) for part in content.split("\n\n") if part.startswith("{"))

    @property
    def questions(self):
        """Name to type and labels. A score's labels are its positions where the provider has none."""
        request = self.request
        if "state" in request:
            return {
                name: (
                    q["type"],
                    list(q["criteria"] if q["type"] == "choice" else _positions(q.get("criteria", ()))),
                )
                for name, q in request["questions"].items()
            }
        if "questions" in request:
            kinds = {"predicate": "noul", "choice": "choice", "score": "score"}
            return {
                q["name"]: (
                    kinds[q["type"]],
                    [c["value"] for c in q.get("choices", ())] or _positions(q.get("levels", ())),
                )
                for q in request["questions"]
            }
        properties = self.schema["properties"] if self.schema else {}
        return {
            name: ("noul", []) if value["type"] == "boolean" else ("choice", value["enum"])
            for name, value in properties.items()
        }


def _joined(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _positions(levels):
    return [str(i) for i in range(len(levels))]


def _chances(given, labels):
    """A label stands for certainty about it."""
    chances = given if isinstance(given, dict) else {given: 1.0}
    return dict.fromkeys(labels, 0.0) | chances


def _top(chances):
    return max(chances, key=chances.get)


def _usage(tokens, output):
    return {
        "input_tokens": tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens + output,
    }


def _typed(kind, given, labels):
    chances = _chances(given, labels)
    confidence = round((max(chances.values()) - 1 / len(labels)) / (1 - 1 / len(labels)), 2)
    value = _top(chances) if kind == "choice" else round(sum(int(i) * p for i, p in chances.items()), 2)
    return {"type": kind, kind: value, "confidence": confidence, "probabilities": chances}


def systemone(call, answers, tokens):
    def answer(name, kind, labels):
        if kind == "noul":
            return {"type": "noul", "noul": answers[name]}
        typed = _typed(kind, answers[name], labels)
        typed["probabilities"] = dict(reversed(typed["probabilities"].items()))
        legend = dict(zip(labels, call.request["questions"][name]["criteria"], strict=True))
        return typed | ({"legend": legend} if kind == "score" else {})

    return {
        "model": "jev-1.13.0" if call.model == "jev-latest" else call.model,
        "answers": {name: answer(name, *question) for name, question in call.questions.items()},
        "usage": {"input_tokens": tokens, "output_tokens": 20},
    }


def decisions(call, answers, tokens):
    def answer(name, kind, labels):
        if kind == "noul":
            return {"type": "predicate", "name": name, "probability": answers[name]}
        typed = _typed(kind, answers[name], labels)
        listed = [
            {"value": int(label), "label": label, "probability": p}
            if kind == "score"
            else {"value": label, "probability": p}
            for label, p in typed["probabilities"].items()
        ]
        return typed | {"name": name, "probabilities": listed}

    listed = [answer(name, *question) for name, question in call.questions.items()]
    return {"model": call.model, "answers": listed, "usage": _usage(tokens, 0)}


def _written(call, answers):
    return {
        name: answers[name] >= 0.5 if kind == "noul" else _top(_chances(answers[name], labels))
        for name, (kind, labels) in call.questions.items()
    }


def _text(call, answers):
    """What a model that writes text replies. Its `answers` may be that text already."""
    return answers if isinstance(answers, str) else json.dumps(_written(call, answers))


def responses(call, answers, tokens):
    part = {"type": "output_text", "text": _text(call, answers), "annotations": []}
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    return {
        "id": f"resp_{call.number}",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": call.model,
        "service_tier": "default",
        "error": None,
        "incomplete_details": None,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "output": [message],
        "usage": _usage(tokens, 12),
    }


def _pieces(call, answers):
    """The reply's tokens with their logprobs, as Chat Completions lists them."""

    def token(text, chances):
        tops = [{"token": t, "logprob": math.log(p), "bytes": None} for t, p in chances.items() if p]
        return {"token": text, "logprob": math.log(chances[text]), "bytes": None, "top_logprobs": tops}

    if isinstance(answers, str):
        return [token(answers, {answers: 1})]
    pieces = []
    for name, value in _written(call, answers).items():
        (kind, labels), given = call.questions[name], answers[name]
        chances = {"true": given, "false": 1 - given} if kind == "noul" else _chances(given, labels)
        opener = f"{',' if pieces else '{'}{json.dumps(name)}: "
        quoted = chances if kind == "noul" else {json.dumps(label): p for label, p in chances.items()}
        pieces += [token(opener, {opener: 1}), token(json.dumps(value), quoted)]
    return [*pieces, token("}", {"}": 1})]


def completions(call, answers, tokens):
    pieces = _pieces(call, answers)
    message = {"role": "assistant", "content": "".join(piece["token"] for piece in pieces)}
    logprobs = {"content": pieces} if call.request.get("logprobs") else None
    return {
        "id": f"chat_{call.number}",
        "object": "chat.completion",
        "created": 0,
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop", "logprobs": logprobs}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 12, "total_tokens": tokens + 12},
    }


def messages(call, answers, tokens):
    return {
        "id": f"msg_{call.number}",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": [{"type": "text", "text": _text(call, answers)}],
        "stop_reason": "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "output_tokens": 12,
            "service_tier": "standard",
        },
    }


def generate_content(call, answers, tokens):
    def listed(piece):
        return {"token": piece["token"], "logProbability": piece["logprob"]}

    pieces = _pieces(call, answers)
    content = {"role": "model", "parts": [{"text": "".join(piece["token"] for piece in pieces)}]}
    candidate = {"content": content, "finishReason": "STOP"}
    if call.request.get("generationConfig", {}).get("responseLogprobs"):
        candidate["logprobsResult"] = {
            "chosenCandidates": [listed(piece) for piece in pieces],
            "topCandidates": [{"candidates": list(map(listed, piece["top_logprobs"]))} for piece in pieces],
        }
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 12, "totalTokenCount": tokens + 12}
    return {
        "candidates": [candidate],
        "modelVersion": call.model,
        "responseId": f"reply_{call.number}",
        "usageMetadata": usage,
    }


def billed_usage(reply):
    """A reply's usage, with Gemini's counts under the names that the others use."""
    if counts := reply.get("usageMetadata"):
        output = counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
        return {"input_tokens": counts["promptTokenCount"], "output_tokens": output}
    return reply.get("usage")


# By route, in aiohttp's notation.
REPLIES = {
    "/v1/systemone": systemone,
    "/v1/decisions": decisions,
    "/v1/responses": responses,
    "/v1/chat/completions": completions,
    "/v1/messages": messages,
    "/v1/models/{model}:generateContent": generate_content,
    "/v1beta/models/{model}:generateContent": generate_content,
    "/openai/v1/responses": responses,
    "/openai/v1/chat/completions": completions,
    "/openai/responses": responses,
    "/openai/deployments/{deployment}/chat/completions": completions,
}


def replier(path):
    """The function that makes the reply to a call at this path."""
    return next(
        reply for route, reply in REPLIES.items() if re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), path)
    )
