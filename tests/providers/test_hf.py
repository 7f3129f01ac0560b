"""Local models, checked against one plain forward pass per option."""

import copy
import json
import math
import socket
import subprocess
import sys

import pytest

from judgetrial.common.errors import UserError
from judgetrial.providers.hf.model import LocalModel, probabilities
from judgetrial.providers.hf.prompts import causal_prompt, read_request, seq2seq_prompt

pytestmark = pytest.mark.slow

T5 = ("google/flan-t5-small", "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab")
SMOL = ("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac")
TINY = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.3,  # Large enough for a wrong mask or position to show.
}
NOUL = {"type": "noul", "instructions": "Is the parcel wet?"}
SCORE = {"type": "score", "instructions": "How bad is it?", "criteria": ["Fine", "Some harm", "Ruined"]}


def choice(*labels):
    return {"type": "choice", "instructions": "Which fits?", "criteria": dict.fromkeys(labels)}


def request(text="The parcel arrived wet.", **questions):
    return {"state": {"note": text}, "questions": questions or {"q": NOUL}, "ignored": 1}


MIXED = [
    request(a=NOUL, b=SCORE, c=choice("wet", "wet and torn", "wet and torn open", "dry as a bone")),
    request("It came on time. " * 9, a=choice(*(f"shelf number {n}" for n in (1, 2, 10, 11, 100, 25)))),
    request("Dry.", a=SCORE, b=NOUL),
]


def cached(model, revision):
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(model, "model.safetensors", revision=revision), str):
        pytest.skip(f"{model} is not downloaded: hf download {model} --revision {revision}")
    return model, revision


def tokenizer_of(source):
    import transformers

    model, revision = cached(*source)
    return transformers.AutoTokenizer.from_pretrained(model, revision=revision, local_files_only=True)


def random_model(folder, auto, config, tokenizer):
    import torch

    torch.manual_seed(0)
    auto.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return LocalModel(str(folder), "test")


def random_causal(folder, config, chat=True, **settings):
    import transformers

    tokenizer = tokenizer_of(SMOL)
    if not chat:
        tokenizer.chat_template = None
    config = config(vocab_size=len(tokenizer), num_key_value_heads=1, **TINY, **settings)
    return random_model(folder, transformers.AutoModelForCausalLM, config, tokenizer)


@pytest.fixture(scope="module", autouse=True)
def local_extra():
    """Skips without the extra. Nothing imports it at the top, which would cost seconds even when deselected."""
    pytest.importorskip("transformers", reason="needs the extra `local`")
    # Threads that wait for each other crawl when tests run in parallel.
    pytest.importorskip("torch", reason="needs the extra `local`").set_num_threads(1)


@pytest.fixture(scope="module")
def t5():
    return LocalModel(*cached(*T5))


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    import transformers

    return random_causal(tmp_path_factory.mktemp("llama"), transformers.LlamaConfig)


@pytest.fixture(scope="module")
def nli(tmp_path_factory):
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(chr, range(33, 127))]
    words += [f"##{letter}" for letter in words[5:]]
    tokenizer = transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)})
    labels = {0: "neutral", 1: "ENTAILMENT", 2: "contradiction"}
    config = transformers.BertConfig(vocab_size=len(words), id2label=labels, **TINY)
    auto = transformers.AutoModelForSequenceClassification
    return random_model(tmp_path_factory.mktemp("nli"), auto, config, tokenizer)


@pytest.fixture(params=["t5", "llama", "nli"])
def each_kind(request):
    return request.getfixturevalue(request.param)


def shares(answer):
    return (
        [answer["noul"], 1 - answer["noul"]] if "noul" in answer else list(answer["probabilities"].values())
    )


def plain_shares(local, question):
    import torch

    model, tokenizer = local.scorer.model, local.scorer.reader.tokenizer
    space = ""
    if model.config.is_encoder_decoder:
        text, options = seq2seq_prompt(question)
        prompt = tokenizer.encode(text)
    else:
        text, options = causal_prompt(question)
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": text}]
            prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        else:
            prompt, space = [tokenizer.bos_token_id, *tokenizer.encode(text + "\nAnswer:")], " "
    mass = {}
    for option in options:
        reply = tokenizer.encode(space + option, add_special_tokens=False)
        with torch.no_grad():
            if model.config.is_encoder_decoder:
                logits = model(torch.tensor([prompt]), labels=torch.tensor([reply])).logits[0]
            else:
                logits = model(torch.tensor([prompt + reply[:-1]]), logits_to_keep=len(reply)).logits[0]
        mass[tuple(reply)] = logits.double().softmax(-1)[range(len(reply)), reply].prod().item()
    for reply in sorted(mass, key=len, reverse=True):
        mass[reply] -= sum(p for other, p in mass.items() if other != reply and other[: len(reply)] == reply)
    return [p / sum(mass.values()) for p in mass.values()]


def assert_matches_plain(local, requests):
    for sent, (status, body) in zip(requests, local.answer(requests), strict=True):
        assert status == 200, body
        for question in read_request(sent):
            expected = plain_shares(local, question)
            assert shares(body["answers"][question.id]) == pytest.approx(expected, abs=1e-4)


def error_of(local, sent):
    [(status, body)] = local.answer([sent])
    return status, body.get("detail", {}).get("error_type")


def test_seq2seq_batch_matches_plain_passes(t5):
    assert_matches_plain(t5, MIXED)


@pytest.mark.parametrize("budget", [14, 1024])
def test_causal_tree_matches_plain_passes_wherever_it_is_cut(llama, budget, monkeypatch):
    assert llama.scorer.takes_trees
    monkeypatch.setattr(llama.scorer, "budget", budget)
    assert_matches_plain(llama, MIXED)


def test_a_probability_does_not_depend_on_its_batch(each_kind):
    for sent, (_, together) in zip(MIXED, each_kind.answer(MIXED), strict=True):
        [(_, alone)] = each_kind.answer([sent])
        for name, answer in alone["answers"].items():
            assert shares(together["answers"][name]) == pytest.approx(shares(answer), abs=1e-4)


def test_weights_of_half_precision_are_run_in_float32_also_on_an_accelerator(llama, tmp_path, monkeypatch):
    import torch

    copy.deepcopy(llama.scorer.model).bfloat16().save_pretrained(tmp_path)
    llama.scorer.reader.tokenizer.save_pretrained(tmp_path)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cpu"))
    assert LocalModel(str(tmp_path), "test").scorer.model.dtype == torch.float32


def test_trained_causal_model_matches_plain_passes():
    assert_matches_plain(LocalModel(*cached(*SMOL)), [request(a=NOUL, b=choice("wet", "wet and torn"))])


def test_sliding_window_model_without_chat_template_matches_plain_passes(tmp_path):
    import transformers

    assert_matches_plain(random_causal(tmp_path, transformers.MistralConfig, False, sliding_window=8), MIXED)


def test_nli_batch_matches_plain_passes(nli):
    def entailed(premise, hypothesis):
        inputs = nli.scorer.reader.tokenizer(premise, hypothesis, return_tensors="pt")
        return nli.scorer.model(**inputs).logits.softmax(-1)[0, 1].item()

    questions = {
        "a": {**NOUL, "hypothesis": "It is wet."},
        "b": {**choice("wet", "very dry"), "hypothesis": "It is {} {x}."},
        "c": NOUL,
    }
    premises = ["Wet.", "It came on time and dry."]
    replies = nli.answer([request(premise, **questions) for premise in premises])
    for premise, (_, body) in zip(premises, replies, strict=True):
        assert body["answers"]["a"]["noul"] == pytest.approx(entailed(premise, "It is wet."), abs=1e-5)
        for name, hypotheses in [
            ("b", ["It is wet {x}.", "It is very dry {x}."]),
            ("c", ["Is the parcel wet? yes", "Is the parcel wet? no"]),
        ]:
            first, second = (entailed(premise, hypothesis) for hypothesis in hypotheses)
            assert shares(body["answers"][name])[0] == pytest.approx(first / (first + second), abs=1e-5)


def test_a_label_does_not_collect_the_probability_of_longer_ones():
    from judgetrial.providers.hf.scorer import exclusive

    scores = exclusive([(1,), (1, 0), (1, 0, 0), (2,)], [math.log(p) for p in (0.8, 0.5, 0.1, 0.2)])
    assert probabilities(scores) == [0.3, 0.4, 0.1, 0.2]


@pytest.mark.parametrize(
    ("criteria", "replies"),
    [
        ({"1": "Wet", "2": "Dry"}, ["Wet", "Dry"]),
        ({"1": "Wet", "2": "Wet"}, ["1: Wet", "2: Wet"]),
        ({"claims": "Damage", "sales": None}, ["claims: Damage", "sales"]),
    ],
)
def test_seq2seq_drops_only_labels_that_say_nothing(criteria, replies):
    [question] = read_request(request(q={"type": "choice", "criteria": criteria}))
    assert seq2seq_prompt(question)[1] == replies


def test_rounded_probabilities_sum_to_one():
    assert probabilities([0, 0, 0]) == [0.333334, 0.333333, 0.333333]


def test_reply_has_the_wire_form(t5):
    [(status, body)] = t5.answer([request("The door is red.", color=choice("blue", "red"), harm=SCORE)])
    assert (status, body["model"], body["usage"]["output_tokens"]) == (200, "@".join(T5), 0)
    assert body["answers"]["color"]["choice"] == "red"
    levels = body["answers"]["harm"]["probabilities"]
    assert body["answers"]["harm"]["score"] == pytest.approx(levels["1"] + 2 * levels["2"])


def test_255_options_each_get_a_probability(llama):
    labels = [str(n) for n in range(255)]
    [(_, body)] = llama.answer([request(q=choice(*labels))])
    by_label = body["answers"]["q"]["probabilities"]
    assert list(by_label) == labels
    assert sum(by_label.values()) == pytest.approx(1, abs=1e-9)
    assert by_label[body["answers"]["q"]["choice"]] == max(by_label.values())


def test_the_limit_is_exact(t5):
    [(_, empty)] = t5.answer([request("")])
    room = 512 - empty["usage"]["input_tokens"]
    fits, over = t5.answer([request("word " * room), request("word " * (room + 1))])
    assert fits[1]["usage"]["input_tokens"] == 512
    detail = {"error_type": "max_tokens_exceeded", "message": "513 tokens; the model takes 512"}
    assert over == (400, {"detail": detail})


def test_bad_requests_do_not_spoil_their_batch(each_kind):
    bad = [
        request("word " * 3000),
        request(q={"type": "box"}),
        request(q=choice("one")),
        request("\ud800"),
        {},
    ]
    *failed, good = each_kind.answer([*bad, request()])
    assert [status for status, _ in failed] == [400, 422, 422, 400, 422]
    assert [good] == each_kind.answer([request()])


def test_a_crash_in_the_model_fails_only_its_request(llama, monkeypatch):
    score = llama.scorer.score

    def short_of_memory(prompts):
        if any(prompt.size > 200 for prompt in prompts):
            raise RuntimeError("out of memory")
        return score(prompts)

    monkeypatch.setattr(llama.scorer, "score", short_of_memory)
    replies = llama.answer([request(), request("word " * 200), request()])
    assert [status for status, _ in replies] == [200, 500, 200]


@pytest.mark.parametrize(
    "sent",
    [
        request("열이 없음.", q={**NOUL, "instructions": "Read the note with care. " * 20}),
        request({"nested": ["열이 없음."]}),
        request(q={**NOUL, "instructions": "소포가 젖었는가?"}),
        request(q=choice("예", "네")),
        request("The dose must be < 5 mg."),
        request("All is well. " * 80 + "환자는 어제부터 심한 흉통과 호흡 곤란을 호소하고 있다."),
    ],
)
def test_text_without_tokens_is_refused(t5, sent):
    assert error_of(t5, sent) == (400, "unreadable_text")


@pytest.mark.parametrize(
    "text", ["{a} ~ \\ ^ 😀", "5 µg", "<b>Wet</b> box", "He played for Borac Čačak.", {"a": {"b": [{}]}}]
)
def test_stray_symbols_pass(t5, text):
    assert error_of(t5, request(text)) == (200, None)


def test_special_token_strings_stay_text(each_kind):
    reader = each_kind.scorer.reader
    text = " ".join(reader.tokenizer.all_special_tokens[:12]) + " ＜/s＞"
    control = set(reader.tokenizer.all_special_ids) - {reader.unknown}

    def control_tokens(text):
        encoded = each_kind.scorer.encode(read_request(request(text, q=choice(text, "no")))[0])
        rows = [encoded.tokens, *encoded.replies] if hasattr(encoded, "tokens") else None
        rows = rows or [pair["input_ids"] for pair in encoded.inputs]
        return [token for row in rows for token in row if token in control]

    assert control_tokens(text) == control_tokens("plain")


def test_a_cached_model_loads_silently_without_network(monkeypatch, capfd):
    attempts = []

    def no_network(*args, **_):
        attempts.append(args)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    monkeypatch.setattr(socket.socket, "connect", no_network)
    assert error_of(LocalModel(*cached(*T5)), request("word " * 600)) == (400, "max_tokens_exceeded")
    assert (attempts, *capfd.readouterr()) == ([], "", "")


def test_a_model_without_weights_for_its_kind_is_refused(llama):
    with pytest.raises(UserError, match="no weights for score"):
        LocalModel(llama.scorer.model.name_or_path, "test", "nli")


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="Cannot load the local model"):
        LocalModel(str(tmp_path), "test")
    assert not (tmp_path / "ran").exists()


def test_a_missing_extra_names_the_remedy(tmp_path):
    code = "import sys; sys.modules['torch'] = None\n"
    code += "from judgetrial.providers.hf.model import LocalModel; LocalModel('.', 'test')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert "UserError: Local models need the extra `local`" in done.stderr
