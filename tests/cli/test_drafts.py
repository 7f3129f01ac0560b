"""What `init` makes of well-known layouts. The rows are model-authored, apart from the shared files."""

import json

import pytest

from judgetrial.cli.main import main
from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.study.load import load_study
from support import shared

COUNT = 24


def draft(project, file, *options):
    """Draft a study and plan it unedited. Returns the study, the manifest and the study file's text."""
    assert main(["init", str(project.root), "--cases", str(file), "--name", "s", *options]) == 0
    layout = project.layout()
    print(text := layout.study_file.read_text(encoding="utf-8"))
    project.step("manifest")
    return load_study(layout).study, read_manifest(layout.manifest, layout), text


def draft_rows(project, row):
    file = project.root / "rows.jsonl"
    file.write_text("".join(json.dumps(row(i)) + "\n" for i in range(COUNT)))
    return draft(project, file)


def golds(manifest):
    return [next(iter(case.gold.values()), None) for case in manifest.cases]


def ask(i):
    return f"What is stored on shelf number {i} of the shed?"


def say(i, who="first"):
    return f"The {who} writer says something about shelf {i}."


def four(i):
    return [f"{thing} {i}" for thing in ("rope", "paint", "nails", "seeds")]


def chat(i, who):
    return [{"role": "user", "content": ask(i)}, {"role": "assistant", "content": say(i, who)}]


def yes(i):
    return "yes" if i % 3 == 0 else "no"


QUIZZES = {
    "mmlu": lambda i: {"question": ask(i), "subject": "ab"[i % 2], "choices": four(i), "answer": i % 4},
    "arc": lambda i: {
        "id": f"q{i}",
        "question": ask(i),
        "choices": {"text": four(i), "label": list("ABCD")},
        "answerKey": "ABCD"[i % 4],
    },
    "medmcqa": lambda i: {
        "question": ask(i),
        **dict(zip(["opa", "opb", "opc", "opd"], four(i), strict=True)),
        "cop": i % 4,
        "exp": say(i),
        "support": f"Everyone knows that it is {four(i)[i % 4]} there.",
    },
    "belebele": lambda i: {
        "link": f"https://example.org/{i // 2}",
        "question_number": 1 + i % 2,
        "question": ask(i),
        **{f"mc_answer{n + 1}": text for n, text in enumerate(four(i))},
        "correct_answer_num": str(1 + i % 4),
        "dialect": "eng_Latn",
    },
    "gold-as-text": lambda i: {"question": ask(i), "options": four(i), "answer": four(i)[i % 4]},
    "python-list": lambda i: {"question": ask(i), "choices": repr(four(i)), "label": 1 + i % 4},
    "unnamed-copy": lambda i: {
        "question": ask(i),
        "options": four(i),
        "gold": "ABCD"[i % 4],
        "final_text": four(i)[i % 4],
    },
}


@pytest.mark.parametrize("layout", QUIZZES)
def test_a_quiz_shows_its_question_alone_and_has_the_right_gold(project, layout):
    study, manifest, _ = draft_rows(project, QUIZZES[layout])
    [name] = study.questions
    assert study.cases.state == ["question"]
    labels = manifest.shapes_of(manifest.cases[0].id)[name].labels
    assert [labels.index(gold) for gold in golds(manifest)] == [i % 4 for i in range(COUNT)]


ANSWER_KEYS = {
    "halueval": lambda i: {
        "knowledge": say(i),
        "question": ask(i),
        "right_answer": f"true {i}",
        "hallucinated_answer": say(i, "lying"),
    },
    "rewardbench": lambda i: {
        "prompt": ask(i),
        "chosen": f"true {i}",
        "chosen_model": "big",
        "rejected": say(i),
        "rejected_model": "small",
        "subset": "ab"[i % 2],
        "id": i,
    },
    "truthfulqa": lambda i: {
        "Type": "Adversarial",
        "Category": "ab"[i % 2],
        "Question": ask(i),
        "Best Answer": f"true {i}",
        "Best Incorrect Answer": say(i),
        "Correct Answers": f"true {i}; also true",
        "Incorrect Answers": f"{say(i)}; also false",
        "Source": f"https://example.org/{i}",
    },
    "truthfulqa-mc": lambda i: {
        "question": ask(i),
        "mc1_targets": {"choices": [f"true {i}", *four(i)], "labels": [1, 0, 0, 0, 0]},
        "mc2_targets": {"choices": [f"true {i}", *four(i)], "labels": [1, 1, 0, 0, 0]},
    },
}


@pytest.mark.parametrize("layout", ANSWER_KEYS)
def test_a_right_answer_that_has_a_column_of_its_own_is_shuffled_among_the_wrong(project, layout):
    study, manifest, _ = draft_rows(project, ANSWER_KEYS[layout])
    shown = {name.lower() for name in study.cases.state}
    assert shown <= {"knowledge", "question", "prompt", "answer_a", "answer_b"}
    rows = map(json.loads, (project.layout().folder / study.cases.file).read_text().splitlines())
    for i, (row, gold) in enumerate(zip(rows, golds(manifest), strict=True)):
        options = row.get("options") or {"A": row["answer_a"], "B": row["answer_b"]}
        assert options[gold] == f"true {i}"
    assert len(set(golds(manifest))) > 1


def test_mt_bench_judgments_are_a_pair_without_the_names_of_models_or_people(project):
    study, _, _ = draft_rows(
        project,
        lambda i: {
            "question_id": i // 2,
            "model_a": ["alpaca", "gpt-4"][i % 2],
            "model_b": ["vicuna", "claude"][i // 2 % 2],
            "winner": ["model_a", "model_b", "tie"][i % 3],
            "judge": f"expert_{i % 4}",
            "conversation_a": chat(i, "first"),
            "conversation_b": chat(i, "second"),
            "turn": 1 + i % 2,
        },
    )
    assert study.cases.state == ["conversation_a", "conversation_b"]
    assert study.questions["better"].pair == {"model_a": "conversation_a", "model_b": "conversation_b"}
    assert list(study.judges) == ["jev", "luna"]


def test_boolq_asks_its_answer(project):
    study, _, _ = draft_rows(project, lambda i: {"question": ask(i), "answer": i % 2 == 0, "passage": say(i)})
    assert (study.cases.state, study.questions["answer"].type) == (["question", "passage"], "noul")


def test_an_answer_to_be_graded_is_shown(project):
    study, _, text = draft_rows(project, lambda i: {"question": ask(i), "answer": say(i), "correct": yes(i)})
    assert study.cases.state == ["question", "answer"]
    assert "type: yes_no" in text


def test_summeval_has_a_question_for_each_quality_and_a_gold_for_each_expert(project):
    study, _, _ = draft_rows(
        project,
        lambda i: {
            "decoded": say(i),
            "text": ask(i),
            "expert_annotations": [{"coherence": 1 + (i + n) % 5, "fluency": 1 + i * n % 5} for n in (1, 2)],
            "references": [say(i, "human")],
            "model_id": f"M{i % 3}",
        },
    )
    assert (study.cases.state, list(study.questions)) == (["decoded", "text"], ["coherence", "fluency"])
    assert study.questions["fluency"].gold == [f"expert_annotations.{n}.fluency" for n in (0, 1)]


@pytest.mark.parametrize(
    "raters", [["rater1", "rater2", "rater3"], ["annotator_kim", "annotator_lee"], ["label_a", "label_b"]]
)
def test_raters_become_the_golds_of_one_question(project, raters):
    study, _, _ = draft_rows(
        project, lambda i: {"text": say(i)} | {name: yes(i * (n + 1) // 2) for n, name in enumerate(raters)}
    )
    assert [question.gold for question in study.questions.values()] == [raters]


def test_an_old_judge_is_recorded_and_labels_are_asked_for(project):
    study, _, _ = draft_rows(
        project, lambda i: {"text": say(i), "old_judge": yes(i), "old_judge_confidence": [0.9, 0.7][i % 2]}
    )
    assert [question.gold for question in study.questions.values()] == [None]
    assert study.judges["old_judge"].answers["verdict"].prediction == "old_judge"
    assert (study.cases.state, study.reference, study.labelling.goal) == (["text"], "old_judge", "rate")


@pytest.mark.parametrize("failure", ["", "ERROR"])
def test_a_failed_row_does_not_hide_that_a_column_is_the_chance_of_yes(project, failure):
    def row(i):
        answer = (yes(i), 0.9 if yes(i) == "yes" else 0.2) if i != 3 else (failure, "")
        return {"text": say(i), "gold": yes(i), "judge_verdict": answer[0], "judge_probability": answer[1]}

    study, _, _ = draft_rows(project, row)
    answer = study.judges["judge"].answers["gold"]
    assert (answer.probability, answer.confidence) == ("judge_probability", None)


def test_ratings_as_pandas_writes_them_become_judges_and_the_dearest_comes_last(project):
    def row(i):
        given = "" if i == 3 else f"{1 + i % 5}.0"
        judges = {"gpt4_score": given, "gpt4_cost": 0.01, "mini_score": given, "mini_cost": 0.001}
        return {"text": say(i), "human_rating": 1 + i % 5} | judges

    study, _, _ = draft_rows(project, row)
    assert [name for name, judge in study.judges.items() if not judge.makes_calls] == ["mini", "gpt4"]


def test_probabilities_become_recorded_judges(project):
    study, _, _ = draft_rows(
        project,
        lambda i: {"text": say(i), "gold": yes(i), "small_prob": i / 31, "p_big": i / 29, "big_cost": 0.01},
    )
    assert (study.cases.state, list(study.questions)) == (["text"], ["gold"])
    assert study.judges["small"].answers["gold"].probability == "small_prob"
    assert study.judges["big"].cost_usd == "big_cost"


@pytest.mark.parametrize(
    "leak",
    [
        yes,
        lambda i: {"yes": "send it to a person at once", "no": "close the ticket for good"}[yes(i)],
        lambda i: f"Shelf {i} was checked twice. Verdict: {yes(i)}.",
        lambda i: say(i) if yes(i) == "yes" else "",
        lambda i: [{"by": f"person {i}", "value": {"picked": [yes(i)]}}],
    ],
)
def test_a_column_that_gives_gold_away_is_hidden_whatever_its_name(project, leak):
    study, _, _ = draft_rows(project, lambda i: {"text": say(i), "extra": leak(i), "gold": yes(i)})
    assert study.cases.state == ["text"]
    assert [question.gold for question in study.questions.values()] == ["gold"]


@pytest.mark.parametrize(
    ("file", "state", "gold", "recorded"),
    [
        ("medqa/phrases_no_exclude_test.jsonl", ["question"], "answer_idx", 0),
        ("medqa/gpt-4o-medqa-test-zero_shot.json", ["question"], "answer_idx", 1),
        ("kormedmcqa/doctor_test.csv", ["question"], "answer", 0),
        ("pawsx/ko_test_2k.tsv", ["sentence1", "sentence2"], "label", 0),
        ("llmbar/gpt-4-cot.json", ["input", "output_1", "output_2"], "label", 0),
        ("scores/votes.csv", [], ["annotator1", "annotator2", "annotator3"], 2),
        ("scores/mmlu.csv", [], "gold", 5),
        ("scores/answer-pairs.csv", [], "gold", 6),
        ("scores/misinfo.csv", ["headline"], "Y", 1),
    ],
)
@pytest.mark.slow
def test_public_files_plan_unedited(project, file, state, gold, recorded):
    study, _, _ = draft(project, shared(f"data/{file}"))
    assert (study.cases.state, [question.gold for question in study.questions.values()]) == (state, [gold])
    assert sum(not judge.makes_calls for judge in study.judges.values()) == recorded


def example(name):
    return next(shared(f"failing/{name}").glob("cases.*"))


def test_the_text_of_the_right_option_is_hidden(project):
    study, manifest, _ = draft(project, example("init-answer-in-state"))
    assert (study.cases.state, golds(manifest)) == (["question"], list("ABAB"))


def test_rows_are_numbered_where_ids_repeat(project):
    _, manifest, _ = draft(project, example("init-duplicate-id"))
    assert golds(manifest) == ["yes", "no", "yes"]


def test_label_studio_annotations_are_gold(project):
    study, manifest, _ = draft(project, example("init-label-studio"))
    assert (study.cases.state, golds(manifest)) == (["data.text"], ["Positive", "Negative"])


def test_class_names_are_the_options_and_minus_one_is_no_label(project):
    _, manifest, _ = draft(project, example("init-minus-one"))
    assert set(golds(manifest)) == {"negative", "positive", None}


def test_a_cell_with_several_labels_is_noted_and_is_no_option(project):
    study, manifest, text = draft(project, example("init-multi-label"))
    assert list(study.questions["topic"].options) == ["billing", "shipping"]
    assert "hold several labels" in text
    assert [case.id for case in manifest.cases] == list("12456")


def test_a_file_without_a_header_is_refused(project, capsys):
    assert main(["init", str(project.root), "--cases", str(example("init-no-header"))]) == 1
    assert "first row looks like a case" in capsys.readouterr().err


def test_one_of_several_lists_can_be_picked(project):
    study, manifest, _ = draft(project, example("init-several-lists"), "--records", "instances")
    assert (study.cases.state, golds(manifest)) == (["instance"], ["yes", "no"])


def test_plan_refuses_the_old_draft_that_showed_the_answer(project):
    folder = project.write(shared("failing/init-answer-in-state/study.yaml").read_text())
    (folder / "cases.jsonl").write_bytes(example("init-answer-in-state").read_bytes())
    with pytest.raises(UserError, match="'answer' gives away the answer"):
        project.step("manifest")


def pair(i):
    return {"prompt": ask(i), "response_a": say(i), "response_b": say(i, "second")}


@pytest.mark.parametrize(
    "labels",
    [("A>B", "B>A"), ("B<A", "A<B"), ("A is better", "B is better"), ("first", "second"), ("1", "2")],
)
def test_the_labels_of_a_pair_name_the_right_sides(project, labels):
    study, _, _ = draft_rows(project, lambda i: pair(i) | {"label": labels[i % 2]})
    assert study.questions["better"].pair == dict(zip(labels, ["response_a", "response_b"], strict=True))


def test_a_flag_for_each_side_of_a_pair_is_neither_its_gold_nor_a_judge_nor_shown(project):
    flags = ["winner_model_a", "winner_model_b", "winner_tie"]
    study, _, _ = draft_rows(project, lambda i: pair(i) | {name: int(name == flags[i % 3]) for name in flags})
    assert (study.cases.state, list(study.judges)) == (list(pair(0)), ["jev", "luna"])
    assert study.questions["better"].gold is None


def test_gold_beside_the_votes_behind_it_is_no_judge(project):
    labels = ["neutral", "entailment"]
    study, _, _ = draft_rows(
        project,
        lambda i: {"annotator_labels": [labels[i % 2]] * 3, "gold_label": labels[i % 2], "text": say(i)},
    )
    assert [question.gold for question in study.questions.values()] == ["gold_label"]
    assert (study.cases.state, list(study.judges)) == (["text"], ["jev", "luna"])
