"""The rules for keys, tokens and passwords: those of detect-secrets, and others for what it lacks."""

import warnings
from collections.abc import Iterator
from functools import cache

import regex

from judgetrial.inputs.redaction.rules import WORD_START, Rule

# One kind for all that only its context gives away, so that a value has one mask wherever it stands.
CREDENTIAL = "credential"
# detect-secrets needs only to notice a key, so many of its patterns stop before the key does.
REST_OF_KEY = r"[A-Za-z0-9_-]*"

# By detect-secrets' name for a detector: our kind, and keywords. Its other detectors match
# ordinary words and hashes, or take whole lines.
_DETECTORS = {
    "OpenAI Token": ("openai_key", "t3blbkfj"),
    "GitHub Token": ("github_token", "ghp_ gho_ ghu_ ghs_ ghr_"),
    "GitLab Token": ("gitlab_token", "glpat- gldt- glft- glsoat- glrt- glcbt- glptt- glagent- gloas-"),
    "AWS Access Key": ("aws_key", "akia asia abia acca"),
    "Slack Token": ("slack_token", "xox hooks.slack"),
    "JSON Web Token": ("jwt", "eyj"),
    "Stripe Access Key": ("stripe_key", "k_live_"),
    "SendGrid API Key": ("sendgrid_key", "sg."),
    "PyPI Token": ("pypi_token", "pypi-age"),
    "Azure Storage Account access key": ("azure_key", "accountkey="),
    "Square OAuth Secret": ("square_key", "sq0csp-"),
    "Mailchimp Access Key": ("mailchimp_key", "-us"),
    "Telegram Bot Token": ("telegram_token", ":aa"),
    "Discord Bot Token": ("discord_token", "discord"),
}
# The kind, its keywords, and how such a key starts.
_NEWER_KEYS = [
    ("anthropic_key", "sk-", r"sk-ant-[a-z]+\d\d-[\w-]{20}"),
    ("openai_key", "sk-", r"sk-(?:proj|svcacct|admin)-[\w-]{20}"),
    ("api_key", "sk-", r"sk-(?:[a-z0-9]{1,8}-){0,2}(?=[\w-]{0,40}[A-Z0-9])[A-Za-z0-9]{20}"),
    ("api_key", "gsk_ xai- pplx-", r"(?:gsk_|xai-|pplx-)[A-Za-z0-9]{40}"),
    ("google_key", "aiza ya29. gocspx-", r"AIza[\w-]{35}|ya29\.(?:\w\.)?[\w-]{20}|GOCSPX-[\w-]{20}"),
    ("github_token", "github_pat_", r"github_pat_\w{40}"),
    ("slack_token", "xox xapp-", r"(?:xox[a-z]|xapp)-\d+-[\w-]{16}"),
    ("huggingface_token", "hf_", r"hf_[A-Za-z0-9]{30}"),
    ("stripe_key", "k_test_ whsec_", r"(?:[rs]k_test|whsec)_[A-Za-z0-9]{24}"),
    ("npm_token", "npm_", r"npm_[A-Za-z0-9]{36}"),
]

_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?"
_BEGIN, _END = rf"-{{4,5}} ?BEGIN {_KEY_LABEL} ?-{{4,5}}", rf"-{{4,5}} ?END {_KEY_LABEL} ?-{{4,5}}"
_KEY_LINE = r"[A-Za-z0-9+/]{40,}+"
_PRIVATE_KEYS = [
    rf"(?s){_BEGIN}(?=.{{0,200}}?{_KEY_LINE})(?:(?!----).){{0,20000}}+{_END}",
    # Output that was cut holds only a key's start, or only its end. Lines may be numbered or escaped.
    rf"(?s){_BEGIN}.{{0,200}}?{_KEY_LINE}(?:.{{1,16}}?{_KEY_LINE})*+(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]+)?",
    rf"(?sr)(?:{_KEY_LINE}.{{1,16}}?)*+{_KEY_LINE}.{{0,80}}?{_END}",
]

_QUOTE = r"""\\{0,3}["']"""
_IS = rf"(?:{_QUOTE})?\]?[ \t]*(?:=>|:=|[:=])[ \t]*"
# Not a variable, a template, a path or a value that is hidden already.
_VALUE = r"""(?![$<{%*\[(/~.])[^\s"'`\\]"""
_TOKEN = r"(?=[\w.~+/-]{0,200}\d)[\w~+/-](?:\.?[\w~+/-]){11,}+=*"
_PASSWORD = r"(?i:password|passwd|passphrase)"
_NAME = rf"(?:{_PASSWORD}|(?i:secret|token|(?:api|access|secret|private|auth|account)[_-]?key))"
_NAME_KEYWORDS = "passw passphrase secret token key"
_CODE = r"(?:[A-Za-z_]+\d{0,3}[._])+[A-Za-z_]+\d{0,3}\b"
# Keywords, and a pattern.
_CONTEXTS = [
    ("bearer", rf"(?i:bearer) +(?P<secret>{_TOKEN}|[A-Za-z]{{24,}})"),
    ("authorization", rf"(?i:authorization{_IS}(?:{_QUOTE})?(?:basic|token) +)(?P<secret>[\w+/-]{{8,}}=*)"),
    ("@", r"""://[^\s:/@"']{0,128}:(?P<secret>(?![$<{*])[^\s/"'\\]{1,256})@(?=[\w\[])"""),
    ("secret", rf"(?i:secret_?access_?key)(?:{_IS}| +)(?:{_QUOTE})?(?P<secret>[A-Za-z0-9/+]{{40}})"),
    ("passw passphrase", rf"{_PASSWORD}{_IS}{_QUOTE}(?P<secret>{_VALUE}[^\s\"'\\]{{5,256}}){_QUOTE}"),
    ("passw", rf"PASSWORD=(?!{_CODE})(?P<secret>{_VALUE}[^\s\"'`\\;(]{{5,256}}+)(?!\()"),
    (
        _NAME_KEYWORDS,
        rf"""{_NAME}{_IS}(?:{_QUOTE}|(?!{_CODE}))(?=[^\s"'\\&,;]{{0,64}}\d)(?=[^\s"'\\&,;]{{0,64}}[A-Za-z])"""
        rf"(?P<secret>{_VALUE}(?:\.?[\w~+/=!@#$%^*-]){{7,}}+)(?![(\[])",
    ),
]


@cache
def credential_rules() -> list[Rule]:
    """List the rules for keys, tokens and passwords. Of two that match the same text, the earlier names it."""
    private_keys = [Rule("private_key", regex.compile(p), ("private key",)) for p in _PRIVATE_KEYS]
    newer = [_key_rule(kind, keywords, start) for kind, keywords, start in _NEWER_KEYS]
    contexts = [
        Rule(CREDENTIAL, regex.compile(pattern, regex.ASCII), tuple(keywords.split()), by_context=True)
        for keywords, pattern in _CONTEXTS
    ]
    return [*private_keys, *_library_rules(), *newer, *contexts]


def _library_rules() -> Iterator[Rule]:
    """Make rules of detect-secrets' patterns. Its scanner, which can send a key away to verify it, is not run."""
    # Importing it redirects the whole program's warnings.
    with warnings.catch_warnings():
        from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    for name, (kind, keywords) in _DETECTORS.items():
        for pattern in detectors[name]().denylist:
            # AWS's second pattern takes the name beside a secret too. `_CONTEXTS` has one that does not.
            if not pattern.pattern.startswith("aws"):
                # An open-ended repeat takes minutes on a long word with many false starts.
                bounded = pattern.pattern.replace("]*", "]{0,256}")
                yield _key_rule(kind, keywords, bounded, pattern.flags & regex.IGNORECASE)


def _key_rule(kind: str, keywords: str, start: str, flags: int = 0) -> Rule:
    """Make the rule for keys that start a word with the pattern `start`."""
    pattern = regex.compile(f"{WORD_START}(?:{start}){REST_OF_KEY}", flags | regex.ASCII)
    return Rule(kind, pattern, tuple(keywords.split()))
