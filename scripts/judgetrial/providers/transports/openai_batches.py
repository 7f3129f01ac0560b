"""OpenAI's files and batches, through its SDK. Nothing here retries."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from urllib.parse import urlsplit

import msgspec
import openai
from openai.types import Batch

from judgetrial.providers.base import by_status
from judgetrial.providers.json_values import dig
from judgetrial.providers.keys import LOOPBACK, Access
from judgetrial.providers.transports import RawReply

# The key in a batch's `metadata` under which it carries our own id.
MARK = "judgetrial_batch"
# Error codes of the calls in a batch that certainly never ran.
NOT_RUN = ("batch_expired", "batch_cancelled")


class _Response(msgspec.Struct):
    status_code: int
    body: msgspec.Raw = msgspec.Raw()
    request_id: str | None = None


class _Error(msgspec.Struct):
    code: str | None = None


class _Line(msgspec.Struct):
    custom_id: str
    response: _Response | None = None
    error: _Error | None = None


def request_line(evaluation_id: str, request: bytes) -> bytes:
    """One request as a line of a batch's input file."""
    template = b'{"custom_id":"%b","method":"POST","url":"/v1/responses","body":%b}\n'
    return template % (evaluation_id.encode(), request)


class BatchError(Exception):
    """A request that failed. `status` is None where no reply came."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status

    @property
    def turned_away(self) -> bool:
        """Whether the provider certainly did not act on the request."""
        return self.status is not None and not by_status(self.status, None).billable


class BatchService:
    """Uploads, creates and fetches batches of Responses requests. Every failure is a `BatchError`."""

    def __init__(self, access: Access, timeout: float) -> None:
        self.access = access
        self.client = openai.OpenAI(
            api_key=access.key,
            base_url=access.url.removesuffix("/responses"),
            default_headers={name.title(): value for name, value in access.headers.items()},
            max_retries=0,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(trust_env=urlsplit(access.url).hostname not in LOOPBACK),
        )

    @contextmanager
    def _as_batch_errors(self) -> Iterator[None]:
        """Turn the SDK's exceptions into `BatchError`s that quote no key."""
        try:
            yield
        except openai.APIStatusError as error:
            message = self.access.hide(ascii(dig(error.body, "message") or "").encode()).decode()[1:-1]
            raise BatchError(by_status(error.status_code, message).detail, error.status_code) from None
        # The SDK hands on whatever a 200 holds, such as a proxy's page.
        except (openai.OpenAIError, ValueError, AttributeError) as error:
            raise BatchError(type(error).__name__) from None

    def upload(self, batch: str, lines: IO[bytes]) -> str:
        """Upload a batch's input file, and return the provider's id for it."""
        with self._as_batch_errors():
            return self.client.files.create(file=(f"{batch}.jsonl", lines), purpose="batch").id

    def create(self, batch: str, file: str) -> Batch:
        """Start a batch from an uploaded file, marked with our own id for it."""
        with self._as_batch_errors():
            return _checked(
                self.client.batches.create(
                    input_file_id=file,
                    endpoint="/v1/responses",
                    completion_window="24h",
                    metadata={MARK: batch},
                )
            )

    def retrieve(self, remote: str) -> Batch:
        """Fetch a batch's state by the provider's id."""
        with self._as_batch_errors():
            return _checked(self.client.batches.retrieve(remote))

    def search(self, batch: str, file: str) -> Batch | None:
        """Look a batch up by our own id. None only if this account holds its file and lists no such batch."""
        with self._as_batch_errors():
            for listed in self.client.batches.list(limit=100):
                if dig(listed.metadata, MARK) == batch:
                    return _checked(listed)
            self.client.files.retrieve(file)
        return None

    def replies(self, batch: Batch) -> dict[str, RawReply]:
        """Download the replies of a batch that has ended, by evaluation id. Damaged lines are left out."""
        replies = {}
        # The output file comes last, so that an answer wins over an error.
        for file in filter(None, (batch.error_file_id, batch.output_file_id)):
            for raw in self.lines(file):
                try:
                    line = msgspec.json.decode(raw, type=_Line)
                except (ValueError, RecursionError):
                    continue
                if response := line.response:
                    headers = {"x-request-id": response.request_id} if response.request_id else {}
                    replies[line.custom_id] = RawReply(response.status_code, bytes(response.body), headers)
                else:
                    code = (line.error and line.error.code) or "no response"
                    replies[line.custom_id] = RawReply(body=raw, error=code, sent=code not in NOT_RUN)
        return replies

    def lines(self, file: str) -> list[bytes]:
        """Download the lines of a result file, with the key hidden."""
        with self._as_batch_errors():
            return self.access.hide(self.client.files.content(file).content).splitlines()

    def close(self) -> None:
        """Close the open connections."""
        self.client.close()


def _checked(batch: Batch) -> Batch:
    if not (batch.id and batch.status):
        raise BatchError("the reply is not a batch")
    return batch
