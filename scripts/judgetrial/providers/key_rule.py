"""Where a variable's value may be sent, and which program may be run. A study file alone decides neither."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from judgetrial.common.errors import UserError
from judgetrial.providers.keys import LOOPBACK, host_of, read_variable

# The hosts that a variable belongs to, by how its name starts. Each is run by the key's issuer. There is no
# pattern such as *.openai.azure.com, because anyone can have a name there and log what it is sent.
ISSUERS = {
    "ANTHROPIC_": ("api.anthropic.com",),
    "CEREBRAS_": ("api.cerebras.ai",),
    "DEEPINFRA_": ("api.deepinfra.com",),
    "DEEPSEEK_": ("api.deepseek.com",),
    "FIREWORKS_": ("api.fireworks.ai",),
    "GEMINI_": ("generativelanguage.googleapis.com",),
    "GOOGLE_API_KEY": ("generativelanguage.googleapis.com",),
    "GROQ_": ("api.groq.com",),
    "HF_TOKEN": ("router.huggingface.co",),
    "MISTRAL_": ("api.mistral.ai",),
    "OPENAI_": ("api.openai.com", "eu.api.openai.com", "us.api.openai.com"),
    "OPENROUTER_": ("openrouter.ai",),
    "TOGETHER_": ("api.together.xyz", "api.together.ai"),
    "TYPESAFE_": ("api.typesafe.ai",),
    "XAI_": ("api.x.ai",),
}
# Azure's SDKs keep a user's own address in these variables.
ADDRESS_VARIABLES = {"AZURE_OPENAI_": "AZURE_OPENAI_ENDPOINT", "AZURE_API_KEY": "AZURE_API_BASE"}
# Before a variable's name, it names the variable that lists further hosts for that one.
HOSTS_FOR = "JUDGETRIAL_HOSTS_FOR_"
_USUAL_PORTS = {"http": 80, "https": 443}


def origin_of(address: str) -> str | None:
    """The scheme, host and port of an address, as in https://host:8443. A bare host means https."""
    url = address if "://" in address else f"https://{address}"
    if not (host := host_of(url)):
        return None
    parts = urlsplit(url)
    port = "" if parts.port in (None, _USUAL_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def _allowed_addresses(root: Path, variable: str) -> list[str]:
    """The addresses that a variable may go to: its issuer's, and those that the user has allowed."""
    addresses = (read_variable(root, HOSTS_FOR + variable) or "").replace(",", " ").split()
    for start, hosts in ISSUERS.items():
        if variable.startswith(start):
            addresses += hosts
    for start, address_variable in ADDRESS_VARIABLES.items():
        if variable.startswith(start) and (address := read_variable(root, address_variable)):
            addresses.append(address)
    return addresses


def check_destination(root: Path, judge: str, variables: Sequence[str], url: str) -> None:
    """Raise a UserError unless a secret may be sent to this address. `variables` are that one secret's names."""
    origin = origin_of(url)
    allowed = {origin_of(address) for name in variables for address in _allowed_addresses(root, name)}
    if host_of(url) in LOOPBACK or (origin and origin in allowed):
        return
    raise UserError(
        f"judges.{judge} would send {variables[0]} to {origin}, which a study file alone cannot allow. "
        f"If you trust that host with it, put {HOSTS_FOR}{variables[0]}={origin} in the environment or in .env."
    )


def check_program(root: Path, judge: str, command: str, *, usual: str, variable: str) -> None:
    """Raise a UserError unless a judge's `command` is the usual one, or the user has named it in `variable`."""
    if command not in (usual, read_variable(root, variable)):
        raise UserError(
            f"judges.{judge} would run {command!r}, which a study file alone cannot allow. "
            f"If you trust that program, set {variable} to the same text in the environment or in .env."
        )
