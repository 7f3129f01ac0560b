"""Fingerprints of the code that words requests and cuts packets.

A lock keeps them, so that a report can tell from the evidence alone that today's code would ask otherwise.
"""

from judgetrial.common.hashing import digest
from judgetrial.common.records import Manifest
from judgetrial.common.windows import split_into_windows
from judgetrial.inputs.runs.model import Run, Step
from judgetrial.inputs.runs.own_checks import final_results
from judgetrial.inputs.runs.packets import pack, whole_packet
from judgetrial.providers import PROVIDERS
from judgetrial.providers.base import WordedQuestion
from judgetrial.study.schema import Study

# Stands beside the judges' names, none of which can be this.
PACKETS = "(packets)"
# For locks that were written before locks held fingerprints: by provider, and for packets.
FIRST_RELEASE = {
    "typesafe": "3760ff892eecf38b",
    "openai": "9a904af52380f08a",
    "openai-decisions": "73568a25e656ba48",
    "chat": "e358f9bad81e3bb7",
    "codex": "5156fbb8df7ab619",
    "local": "c455595bd548309c",
    PACKETS: "9916a0201d125974",
}

_QUESTIONS = {
    "a": WordedQuestion("noul", "Is it so?", {"yes": None, "no": None}),
    "b": WordedQuestion("choice", "Which is it?", {"x": "The first", "y": None}),
    "c": WordedQuestion("score", "How good is it?", {"1": "Poor", "2": None}),
}


def _request_fingerprint(provider_name: str) -> str:
    """Hash the request that a provider builds for a fixed case, with its default settings."""
    provider = PROVIDERS[provider_name]
    judge = provider.settings.model_construct(provider=provider_name, model="probe")
    return digest(provider(judge).request({"text": "A case."}, _QUESTIONS))[:16]


def _packet_fingerprint(*, cut: bool) -> str:
    """Hash the cut packet or the windows of a fixed run, which is too long for its bound."""
    run = Run([Step("agent" if at % 2 else "user", f"Step {at}. " * 40, at) for at in range(40)])
    if not cut:
        return digest(split_into_windows(whole_packet(run)[0], 4000))[:16]
    text, _ = pack(run, 4000, final_results(run))
    return digest(text)[:16]


def fingerprints(study: Study) -> dict[str, str]:
    """Today's fingerprint for each of a study's judges that make calls and, if it reads runs, for packets."""
    current = {
        name: _request_fingerprint(judge.provider)
        for name, judge in study.judges.items()
        if judge.makes_calls
    }
    if any(task.cases.runs for task in study.all_tasks.values()):
        current[PACKETS] = _packet_fingerprint(cut=study.cuts_runs)
    return current


def outdated_builders(study: Study, manifest: Manifest) -> list[str]:
    """The judges whose requests today's code words otherwise than the manifest's did, and PACKETS likewise."""
    if manifest.restored:
        return []
    outdated = []
    for name, today in fingerprints(study).items():
        # A run that the first release did not cut is shown today as it was then.
        if name == PACKETS and not (manifest.builders or any(case.cut_share for case in manifest.cases)):
            continue
        kind = name if name == PACKETS else study.judges[name].provider
        if (manifest.builders or {}).get(name, FIRST_RELEASE.get(kind, today)) != today:
            outdated.append(name)
    return outdated
