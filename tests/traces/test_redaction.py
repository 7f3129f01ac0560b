"""Every key here is made when the tests run, so that none is committed."""

import base64
import json
import random
import re
import shutil
import string
import subprocess
import uuid

import pytest
import yaml

import judgetrial
from judgetrial.cli.main import main
from judgetrial.common.errors import UserError
from judgetrial.inputs.redaction.redactor import Redactor
from judgetrial.settings.cases import Cases
from judgetrial.study.load import load_study
from support.project import JEV, LUNA, cases, settings

SALT = "a salt for the tests"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def masked(text, **redact):
    return Redactor(Cases(runs="runs", redact=redact or None).redaction).mask_value(text)[0]


def talk(*texts):
    return [{"role": "assistant" if at % 2 else "user", "content": text} for at, text in enumerate(texts)]


OPENAI = f"sk-proj-{noise(30)}_-{noise(42)}{'T3Blbk'}FJ{noise(31)}-{noise(43)}"
KEYS = [
    ("openai_key", OPENAI),
    ("openai_key", f"sk-{noise(20)}{'T3Blbk'}FJ{noise(20)}"),
    ("openai_key", f"sk-svcacct-{noise(48)}"),
    ("anthropic_key", f"sk-ant-api03-{noise(40)}-_{noise(51)}AA"),
    ("api_key", f"sk-or-v1-{noise(64, '0123456789abcdef')}"),
    ("google_key", f"AIza{noise(35)}"),
    ("google_key", f"ya29.{noise(120)}"),
    ("github_token", f"ghp_{noise(36)}"),
    ("github_token", f"github_pat_{noise(22)}_{noise(59)}"),
    ("gitlab_token", f"glpat-{noise(20)}"),
    ("aws_key", f"AKIA{noise(16, string.ascii_uppercase)}"),
    ("slack_token", f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}"),
    ("slack_token", f"xapp-1-{noise(11)}-{noise(64)}"),
    ("huggingface_token", f"hf_{noise(34)}"),
    ("stripe_key", f"sk_live_{noise(99)}"),
    ("npm_token", f"npm_{noise(36)}"),
    ("jwt", f"{encoded({'alg': 'HS256'})}.{encoded({'sub': 'ada'})}.{noise(20)}-{noise(22)}"),
]
KEY_LINES = [noise(64, seed=line) for line in range(5)]
CARD = "4" + "1" * 15
NATIONAL_ID = "-".join(["078", "05", "1120"])


def key_block(label="RSA PRIVATE KEY", between="\n"):
    return between.join([f"-----BEGIN {label}-----", *KEY_LINES, "dGFpbA==", f"-----END {label}-----"])


@pytest.mark.parametrize(("kind", "key"), KEYS, ids=[kind for kind, _ in KEYS])
def test_a_key_is_masked_whole_and_alike_wherever_it_stands(kind, key):
    mask = masked(key)
    assert re.fullmatch(rf"\[masked {kind} [0-9a-f]{{8}}\]", mask)
    for place in ("It is {}.", "API_KEY={}\n", r'"a\n{}\n"', "Bearer {}", "?k%3D{}&a=1", "키는{}입니다"):
        assert masked(place.format(key)) == place.format(mask)


@pytest.mark.parametrize(
    "place",
    [
        "curl -H 'Authorization: Bearer {}' localhost",
        '"authorization": "Basic {}"',
        "postgres://app:{}@db:5432/x",
        "redis://:{}@cache",
        "aws_secret_access_key = {}",
        "export TYPESAFE_API_KEY={}",
        r"{{\"client_secret\": \"{}\"}}",
        "x-api-key: {}",
        "/v1?access_token={}&page=2",
    ],
)
def test_a_credential_of_no_known_shape_is_told_by_its_context(place):
    mask = masked(f"token={noise(40)}").removeprefix("token=")
    assert mask.startswith("[masked credential ")
    assert masked(place.format(noise(40))) == place.format(mask)


@pytest.mark.parametrize("place", ["mysql://root:{}@db", "DB_PASSWORD={}", '{{"password": "{}"}}'])
@pytest.mark.parametrize("password", ["swordfish", "p@ss!w0rd"])
def test_a_password_has_a_mask_that_cannot_confirm_a_guess(place, password):
    assert masked(place.format(password)) == place.format("[masked credential]")


def test_a_credential_is_also_masked_where_the_run_repeats_it_without_context(packet):
    text = packet(
        ("user", f"Try {noise(32)} on postgres"), ("$", f"TOKEN={noise(32)} a://u:postgres@h", "ok")
    ).text
    assert noise(32) not in text
    assert "] on postgres" in text


@pytest.mark.parametrize("label", ["RSA PRIVATE KEY", "ENCRYPTED PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
def test_a_private_key_is_masked_whole_however_its_lines_are_broken(label):
    mask = masked(key_block(label))
    assert re.fullmatch(r"\[masked private_key \w+\]", mask)
    assert masked("before " + key_block(label, r"\n") + " after") == f"before {mask} after"


@pytest.mark.parametrize("kept", [slice(0, 4), slice(2, None)])
def test_the_start_or_the_end_of_a_private_key_is_masked(kept):
    text = masked("\n".join(["$ cat", *key_block().splitlines()[kept], "[output cut]"]))
    assert re.fullmatch(r"\$ cat\n\[masked private_key \w+\]\n\[output cut\]", text)


def test_a_colour_code_does_not_hide_a_key(packet):
    key = f"ghp_{noise(36)}"
    assert masked(key) in packet(("$", "grep ghp_", f"\x1b[31m{key[:4]}\x1b[0m{key[4:]}")).text


@pytest.mark.parametrize(
    "text",
    [
        f"commit {noise(40, '0123456789abcdef')} sha256:{noise(64, '0123456789abcdef')}",
        f"id: {uuid.UUID(int=7 << 100)} call_{noise(24)} toolu_{noise(24)}",
        "api_key = os.environ['OPENAI_API_KEY']; password = getpass(); token = self.token_v2",
        "max_tokens=4096, password: str, secret=load_secret2(path), api_key=settings.s3_key",
        'headers = {"Authorization": f"Bearer {token}"}; Bearer authentication; Bearer $TOKEN',
        "postgres://app:${PASSWORD}@db http://localhost:8080/@me git@example.org:a/b.git",
        "pip install scikit-learn sk-learn-compatible-estimators; task-0123456789abcdefghijklmn; hf_hub_download",
        f"if line == '-----BEGIN {'PRIVATE'} KEY-----': read_until('-----END {'PRIVATE'} KEY-----')",
        "PWD=/home/user1/project 2024-05-17 12:30:45 version 10.234.567.8901 at 1715949045123 icon@2x.png",
        f"order {CARD[:-1]}2, amount 0.{CARD}",
    ],
)
def test_hashes_ids_and_code_are_left_alone(text):
    assert masked(text, personal=True) == text


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("email", "nora.b+x@mail.example.org"),
        ("phone", "+44 20 7946 0958"),
        ("phone", "(415) 555-0132"),
        ("phone", "010-0000-0000"),
        ("card", CARD),
        ("card", " ".join(re.findall("....", CARD))),
        ("national_id", NATIONAL_ID),
        ("national_id", "900101-1" + "0" * 6),
    ],
)
def test_personal_data_is_masked_only_when_asked(kind, value):
    text = rf"Mine is {value}. Again:\n{value}"
    assert masked(text) == text
    assert (
        masked(text, personal=kind)
        == masked(text, personal="true")
        == text.replace(value, f"[masked {kind}]")
    )


def test_a_salt_lets_masks_tell_guessable_values_apart():
    text = "a@example.org,b@example.org,a@example.org"
    first, second, third = masked(text, personal=True, salt=SALT).split(",")
    assert first == third != second
    assert first not in masked(text, personal=True, salt=SALT + "!")


def test_own_patterns_mask_their_match_or_its_secret_group():
    patterns = {"ticket": r"(T|R)-\d+", "name": r"Name: (?P<secret>\w+)"}
    assert masked("T-12 Name: Ada", patterns=patterns) == "[masked ticket] Name: [masked name]"


def test_a_pattern_that_takes_too_long_is_refused():
    with pytest.raises(UserError, match=r"redact\.patterns\.slow: the pattern takes too long"):
        masked("a" * 200 + "!", patterns={"slow": "(a|aa)+$"})


def test_a_mask_does_not_depend_on_the_other_runs(packets):
    [alone] = packets({"b.json": talk(OPENAI)})
    other, beside = packets({"a.json": talk(OPENAI + "x")})
    assert alone.text == beside.text != other.text


def test_fields_and_error_messages_are_masked(packets):
    [packet] = packets({"a.json": {"note": OPENAI, "messages": talk("Hello")}})
    assert packet.fields == {"note": masked(OPENAI)}
    with pytest.raises(UserError, match="masked") as refusal:
        packets({"b.json": [*talk("Hello"), {"role": OPENAI}]})
    assert OPENAI[8:20] not in str(refusal.value)


def test_checks_read_what_the_masks_hide(packet):
    check = {"type": "inventory", "produced": r"wrote (ghp_\w+)", "required": [f"ghp_{noise(36)}"]}
    assert packet(("$", "make", f"wrote ghp_{noise(36)}"), made=check).checks["made"] == "pass"


def holders(root, *secrets):
    """The files of a project that hold the start or the end of any of these."""
    pieces = [piece.encode() for secret in secrets for piece in (secret[:18], secret[-18:])]
    files = (file for file in root.rglob("*") if file.is_file())
    return {file for file in files if any(piece in file.read_bytes() for piece in pieces)}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_keys_and_personal_numbers_in_a_run_reach_no_judge_no_page_and_no_commit(
    tmp_path_factory, project, server
):
    runs = tmp_path_factory.mktemp("agent") / "runs"
    runs.mkdir()
    # The key is repeated so that, unmasked, it would straddle the edge of a window.
    run = talk(f"My card is {CARD} and my number {NATIONAL_ID}.", f"{OPENAI} " * 90, key_block(), "Done.")
    (runs / "one.json").write_text(json.dumps(run))
    (runs / "two.json").write_text(json.dumps(talk(OPENAI, "Noted.")))
    assert main(["init", str(project.root), "--cases", str(runs), "--name", "s"]) == 0
    study = yaml.safe_load(project.layout().study_file.read_text())
    study["cases"] |= {"bound": 2000, "redact": {"personal": True}}
    folder = project.write(study | {"judges": {"jev": JEV}, "labelling": {"for": "rate", "n": 2}})
    result = judgetrial.run(folder, live=True)
    page = result.report().read_text(encoding="utf-8")

    counts = {"card": 1, "national_id": 1, "openai_key": 2, "private_key": 1}
    assert result.article["tasks"][0]["audit"]["masked"] == counts
    assert "5 values masked (card 1, national_id 1, openai_key 2, private_key 1)" in page
    copies = set((folder / "runs").iterdir())
    assert holders(project.root, OPENAI, CARD, NATIONAL_ID, *KEY_LINES) == copies
    assert len(server.calls) > 2
    assert all(masked(OPENAI) in str(call.state) for call in server.calls)
    subprocess.run("git init -q && git add -A", shell=True, cwd=project.root, check=True)
    staged = {project.root / name for name in project.run(["git", "ls-files"]).splitlines()}
    assert project.layout().lock in staged
    assert staged.isdisjoint(copies)


@pytest.mark.parametrize(
    ("source", "redact", "is_sent"),
    [("table", None, True), ("table", True, False), ("runs", None, False), ("runs", False, True)],
)
def test_runs_are_masked_by_default_and_tables_on_request(project, source, redact, is_sent):
    study = settings(questions={"bad": {"type": "noul", "instructions": "Is it bad?"}})
    if source == "runs":
        study["cases"] = {"runs": "run.json"}
    study["cases"]["redact"] = redact
    folder = project.write(study, [row | {"text": OPENAI} for row in cases(1)])
    (folder / "run.json").write_text(json.dumps(talk(OPENAI)))
    project.step("manifest")
    [request] = project.layout().requests.rglob("*.json")
    assert (OPENAI if is_sent else masked(OPENAI)) in request.read_text()


def test_a_family_whose_masks_look_alike_is_refused(project):
    source = {"runs": "run.json", "family": "user", "redact": {"personal": True}}
    folder = project.write(
        settings(cases=source, questions={"bad": {"type": "noul", "instructions": "Bad?"}})
    )
    (folder / "run.json").write_text(json.dumps({"user": "a@example.org", "messages": talk("Hello")}))
    with pytest.raises(UserError, match=r"Set `cases\.redact\.salt`"):
        project.step("manifest")


@pytest.mark.parametrize("relation", ["extends", "follows"])
def test_a_later_study_of_new_runs_masks_what_the_first_did(project, relation):
    first = settings(
        cases={"runs": "one.json", "redact": {"personal": True}},
        questions={"bad": {"type": "noul", "instructions": "Bad?"}},
        judges={"jev": JEV, "luna": LUNA},
        cascade={"first": "jev", "then": "luna", "policy": {"accept": 0.9}},
    )
    project.write(first, name="first")
    project.write({relation: "first", "cases": {"runs": "two.json"}, "budget_usd": 1})
    assert "card" in load_study(project.layout()).study.cases.redaction.personal
