"""Sequence classifiers as judges, checked against transformers' own pipeline."""

import json
import shutil

import pandas as pd
import pytest

import judgetrial

pytestmark = pytest.mark.slow

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = ["A wonderful, moving film.", "Dull and far too long.", "It is a film about a man who is not here."]
NOUL = {"type": "noul", "instructions": "Is it a complaint?"}
CHOICE = {"type": "choice", "instructions": "Which?", "options": ["x", "y"]}
SCORE = {"type": "score", "instructions": "How good?", "levels": ["1", "2", "3"]}


@pytest.fixture
def transformers():
    hub = pytest.importorskip("huggingface_hub")
    if not isinstance(hub.try_to_load_from_cache(SST2, "model.safetensors"), str):
        pytest.skip(f"{SST2} is not downloaded: hf download {SST2}")
    return pytest.importorskip("transformers")


def by_class(transformers, model, inputs):
    load = {"local_files_only": True}
    pipeline = transformers.pipeline(
        "text-classification",
        model=transformers.AutoModelForSequenceClassification.from_pretrained(model, **load),
        tokenizer=transformers.AutoTokenizer.from_pretrained(model, **load),
        top_k=None,
    )
    return [{each["label"]: each["score"] for each in row} for row in pipeline(inputs)]


def answers(result):
    """The classifier's answers by question, in the order of the cases."""
    files = (result.folder / "responses/small").glob("*.jsonl")
    responses = {r["id"]: r for file in files for r in map(json.loads, file.read_text().splitlines())}
    own = result.usage[result.usage["judge"] == "small"].drop_duplicates("case").sort_values("case")
    return [responses[evaluation].get("answers") for evaluation in own["evaluation"]]


def study(judge, questions=None, state=("text",)):
    return {
        "cases": {"state": list(state)},
        "questions": questions or {"bad": NOUL},
        "judges": {"small": {"provider": "local", "model": SST2, **judge}},
    }


def tiny_model(transformers, folder, problem_type):
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SST2, local_files_only=True)
    tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(
        **sizes, initializer_range=0.5, id2label=dict(enumerate("abc")), problem_type=problem_type
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return {"model": str(folder), "revision": "0" * 40}


def test_distilbert_fronts_a_cascade_and_rebuilds_without_the_hub(transformers, tmp_path, monkeypatch):
    settings = study({"labels": {"NEGATIVE": True, "POSITIVE": False}})
    settings["judges"]["strong"] = lambda state: False
    settings["cascade"] = {"first": "small", "then": "strong", "policy": {"clear": 0.001, "flag": 0.999}}
    cases = pd.DataFrame({"text": [*TEXTS, "good " * 600]})
    result = judgetrial.run(settings, cases, folder=tmp_path, live=True)

    expected = [row["NEGATIVE"] for row in by_class(transformers, SST2, TEXTS)]
    assert [a["bad"]["probabilities"]["yes"] for a in answers(result)[:3]] == pytest.approx(
        expected, abs=1e-5
    )
    assert set(result.scores.query("judge == 'small' and case == '3'")["status"]) == {"too_long"}
    assert list(result.routing["route"]) == ["clear", "flag", "escalate", "escalate"]

    pins = tmp_path / "resources/model-revisions.json"
    assert len(json.loads(pins.read_text())[SST2]) == 40
    pins.unlink()
    shutil.rmtree(tmp_path / "results")
    monkeypatch.setattr("judgetrial.providers.hf.revisions._current_revision", None)
    assert judgetrial.run(tmp_path / "resources/studies/study").article == result.article


def test_exclusive_classes_add_up_over_a_pair_of_texts(transformers, tmp_path):
    model = tiny_model(transformers, tmp_path / "model", None)
    labels = {"n": {"b": "yes"}, "c": {"a": "x", "b": "y", "c": "x"}, "s": {"a": 3, "b": 2, "c": 1}}
    judge = model | {"labels": labels, "text": "ask", "text_pair": "text"}
    settings = study(judge, {"n": NOUL, "c": CHOICE, "s": SCORE}, ["text", "ask"])
    result = judgetrial.run(
        settings, pd.DataFrame({"text": TEXTS, "ask": "Good?"}), folder=tmp_path, live=True
    )
    expected = by_class(transformers, model["model"], [{"text": "Good?", "text_pair": t} for t in TEXTS])
    for given, classes in zip(answers(result), expected, strict=True):
        assert given["n"]["probabilities"]["yes"] == pytest.approx(classes["b"], abs=1e-5)
        assert given["c"]["probabilities"]["x"] == pytest.approx(classes["a"] + classes["c"], abs=1e-5)
        assert given["s"]["probabilities"]["3"] == pytest.approx(classes["a"], abs=1e-5)


def test_independent_classes_keep_their_own_sigmoids(transformers, tmp_path):
    model = tiny_model(transformers, tmp_path / "model", "multi_label_classification")
    labels = {"one": {"a": "no"}, "any": {"b": "yes", "c": "yes"}}
    settings = study(model | {"labels": labels}, {"one": NOUL, "any": NOUL})
    result = judgetrial.run(settings, pd.DataFrame({"text": TEXTS}), folder=tmp_path, live=True)
    for given, classes in zip(answers(result), by_class(transformers, model["model"], TEXTS), strict=True):
        assert given["one"]["probabilities"]["no"] == pytest.approx(classes["a"], abs=1e-5)
        assert given["any"]["probabilities"]["yes"] == pytest.approx(
            max(classes["b"], classes["c"]), abs=1e-5
        )


@pytest.mark.parametrize(
    ("judge", "said"),
    [
        ({}, "give `labels` for NEGATIVE, POSITIVE"),
        ({"labels": {"negative": "yes"}}, "Did you mean 'NEGATIVE'"),
        ({"labels": {"NEGATIVE": "bad"}}, "no label of the question bad"),
        ({"labels": {"NEGATIVE": "yes"}, "text": "txt"}, "Did you mean 'text'"),
        ({"labels": {"good": {"NEGATIVE": "yes"}}}, "good"),
    ],
)
def test_a_map_that_does_not_fit_is_refused_before_any_call(transformers, tmp_path, judge, said):
    with pytest.raises(judgetrial.UserError, match=said):
        judgetrial.run(study(judge), pd.DataFrame({"text": TEXTS}), folder=tmp_path, live=True)
    assert not list(tmp_path.rglob("lock.json"))
