"""Azure OpenAI's older addresses, which end in `?api-version=`. Its newer ones work as OpenAI's own do."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlsplit

from judgetrial.common.errors import UserError
from judgetrial.providers.keys import Access
from judgetrial.providers.text_provider import TextApi
from judgetrial.settings.judges import WritingJudge

W = TypeVar("W", bound=WritingJudge)
_DEPLOYMENT = re.compile(r"/openai/deployments/([^/?]+)")


def _is_older(url: str) -> bool:
    """Whether a checked address is one of Azure's older ones. No other may have a query."""
    return "?" in url


class AlsoOnAzure(TextApi[W]):
    """One of OpenAI's interfaces that can be called at Azure's older addresses too."""

    def url(self, base_url: str) -> str:
        """The address that requests go to. An older Azure address is completed as OpenAI's SDK would do it."""
        if not _is_older(base_url):
            return super().url(base_url)
        address, _, version = base_url.partition("?")
        address = address.rstrip("/")
        if not address.endswith((self.endpoint.path, "/v1")):
            address = self._older_base(address)
        return f"{super().url(address)}?{version}"

    def _older_base(self, address: str) -> str:
        """What comes before the API's path, from the address of a resource or of one of its deployments."""
        deployment = _DEPLOYMENT.search(address)
        resource = address[: deployment.start()] if deployment else address.removesuffix("/openai")
        model = quote(self.judge.model, safe="")
        if self.endpoint.path == "/chat/completions":
            return f"{resource}/openai/deployments/{deployment[1] if deployment else model}"
        if deployment and deployment[1] != model:
            raise UserError(
                f"Azure's Responses API takes the deployment from `model`, which is {self.judge.model}, and "
                f"`base_url` names {deployment[1]}. Give the deployment's name as `model`."
            )
        return f"{resource}/openai"

    def checked_url(self, root: Path, name: str) -> str:
        """This judge's base address. Raises a UserError also for an older Azure address that cannot serve it."""
        base_url = super().checked_url(root, name)
        if _is_older(base_url) and self.judge.uses_batches:
            raise UserError(
                f"judges.{name}: `batch` needs Azure's newer address, which ends in /openai/v1 and has no query."
            )
        # So that `plan` finds a deployment at odds with the model.
        self.url(base_url)
        return base_url

    def access(self, root: Path, name: str) -> Access:
        """The address, key and headers of this judge's calls. An older Azure address takes the key as `api-key`."""
        access = super().access(root, name)
        if not (_is_older(access.url) and access.key):
            return access
        # Only our bearer header goes: a gateway may need one that the judge's own `headers` give.
        bearer = self.headers(access.key).items()
        others = dict(header for header in access.headers.items() if header not in bearer)
        return replace(access, headers={"api-key": access.key} | others)

    def origin(self, root: Path) -> str | None:
        """Where this judge's calls go. A deployment in the address is part of that, since it picks the model."""
        deployment = _DEPLOYMENT.search(urlsplit(self.judge.base_url or self.usual_url(root)).path)
        return f"{super().origin(root)}{deployment[0] if deployment else ''}"
