"""`chat` against a real llama-server, checked against the same weights in transformers."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from support.project import settings

pytestmark = pytest.mark.slow

MODEL, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
QUESTIONS = {
    "wet": {"type": "noul", "instructions": "Is the parcel wet?"},
    "state": {
        "type": "choice",
        "instructions": "What state is the parcel in?",
        "options": ["wet inside", "wet outside", "dry"],
    },
}
TEXTS = {
    "a": "The parcel arrived.",
    "b": "The parcel is wet outside. State: wet outside.",
    "long": "word " * 600,
}


@pytest.fixture
def weights(monkeypatch):
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH: install llama.cpp")
    monkeypatch.setenv("OMP_WAIT_POLICY", "PASSIVE")
    pytest.importorskip("gguf", reason="needs the package gguf")
    transformers = pytest.importorskip("transformers", reason="needs the extra `local`")
    pinned = {"revision": REVISION, "local_files_only": True}
    try:
        model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32", **pinned)
    except OSError:
        pytest.skip(f"{MODEL} is not downloaded: hf download {MODEL} --revision {REVISION}")
    return model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(MODEL, **pinned)


@pytest.fixture
def llama(weights, tmp_path):
    from support.gguf_model import write_gguf

    write_gguf(*weights, file := tmp_path / "smol.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 512 --parallel 1 --threads 1 --offline --no-warmup"
    with subprocess.Popen(["llama-server", "--model", file, *options.split()]) as process:
        try:
            for _ in range(1200):
                assert process.poll() is None
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
    file.unlink()


def reference(weights, messages, written):
    """The labels' chances where each was decided, from one pass over the whole text."""
    model, tokenizer = weights
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    tokens = tokenizer(prompt + written, return_tensors="pt")
    logits = model(**tokens).logits[0]

    def share(after, one, other):
        """Of the first word, against the second, as the next token after a text."""
        chances = logits[tokens.char_to_token(len(prompt) + written.index(after) + len(after) - 1)].softmax(0)
        spelt = (
            [tokenizer.encode(s) for s in (w, f" {w}", w.title(), f" {w.title()}")] for w in (one, other)
        )
        first, second = (sum(chances[ids[0]].item() for ids in word if len(ids) == 1) for word in spelt)
        return first / (first + second)

    yes, wet = share('"wet":', "true", "false"), share('"state": "', "wet", "dry")
    # A server tells nothing about the words after one that it did not write.
    inside = share('"state": "wet', "inside", "outside") if '"state": "wet' in written else 0.5
    return {
        "wet": {"yes": yes, "no": 1 - yes},
        "state": {"wet inside": wet * inside, "wet outside": wet * (1 - inside), "dry": 1 - wet},
    }


def test_a_studys_probabilities_are_the_models_own(project, weights, llama):
    judge = {"provider": "chat", "model": "smol", "base_url": llama, "price": {"input": 0}, "concurrency": 1}
    rows = [{"id": name, "text": text} for name, text in TEXTS.items()]
    project.write(settings(questions=QUESTIONS, judges={"smol": judge}), rows)
    project.live()
    results = project.layout().results
    lines = [
        json.loads(line)
        for path in results.glob("responses/**/*.jsonl")
        for line in path.read_bytes().splitlines()
    ]
    assert [line["status"] for line in lines] == ["ok", "ok", "too_long"]
    assert [line["answers"]["state"]["label"] for line in lines[:2]] == ["dry", "wet outside"]
    for line in lines[:2]:
        [request] = results.glob(f"requests/**/{line['id']}.json")
        # The server takes a code fence out of the message, but not out of the tokens.
        tokens = json.loads(line["outcome"]["body"])["choices"][0]["logprobs"]["content"]
        written = "".join(token["token"] for token in tokens)
        expected = reference(weights, json.loads(request.read_bytes())["messages"], written)
        for name in QUESTIONS:
            assert line["answers"][name]["probabilities"] == pytest.approx(expected[name], abs=0.01)
