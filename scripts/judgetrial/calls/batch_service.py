"""OpenAI's files and batches, through its SDK. Nothing here retries."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import openai
from openai.types import Batch

from judgetrial.calls.keys import LOOPBACK, access, hide
from judgetrial.providers.base import by_status, dig
from judgetrial.settings.judges import Judge

# The key in a batch's `metadata` under which it carries our own id.
MARK = "judgetrial_batch"


class BatchError(Exception):
    """A request that failed. `status` is None where no reply came."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status

    @property
    def turned_away(self) -> bool:
        """Whether the provider certainly did not act on the request."""
        return self.status is not None and not by_status(self.status, None).billable


class Service:
    def __init__(self, root: Path, name: str, judge: Judge) -> None:
        found = access(root, name, judge)
        assert found
        self.key = found.key
        self.client = openai.OpenAI(
            api_key=found.key,
            base_url=found.url.removesuffix("/responses"),
            max_retries=0,
            timeout=judge.timeout,
            http_client=openai.DefaultHttpxClient(trust_env=urlsplit(found.url).hostname not in LOOPBACK),
        )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            message = hide(self.key, ascii(dig(error.body, "message") or "").encode()).decode()[1:-1]
            raise BatchError(by_status(error.status_code, message).detail, error.status_code) from None
        # The SDK hands on whatever a 200 holds, such as a proxy's page.
        except (openai.OpenAIError, ValueError, AttributeError) as error:
            raise BatchError(type(error).__name__) from None

    def upload(self, batch: str, lines: IO[bytes]) -> str:
        with self._asking():
            return self.client.files.create(file=(f"{batch}.jsonl", lines), purpose="batch").id

    def create(self, batch: str, file: str) -> Batch:
        with self._asking():
            return _checked(
                self.client.batches.create(
                    input_file_id=file,
                    endpoint="/v1/responses",
                    completion_window="24h",
                    metadata={MARK: batch},
                )
            )

    def retrieve(self, remote: str) -> Batch:
        with self._asking():
            return _checked(self.client.batches.retrieve(remote))

    def search(self, batch: str, file: str) -> Batch | None:
        """None only if this is the account that took the file, and it has no such batch."""
        with self._asking():
            for listed in self.client.batches.list(limit=100):
                if dig(listed.metadata, MARK) == batch:
                    return _checked(listed)
            self.client.files.retrieve(file)
        return None

    def lines(self, file: str) -> list[bytes]:
        with self._asking():
            return hide(self.key, self.client.files.content(file).content).splitlines()

    def close(self) -> None:
        self.client.close()


def _checked(batch: Batch) -> Batch:
    if not (batch.id and batch.status):
        raise BatchError("the reply is not a batch")
    return batch
