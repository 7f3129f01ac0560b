"""One POST per call, through httpx on aiohttp."""

import asyncio
from collections.abc import Iterable
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from judgetrial import __version__
from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.providers.keys import LOOPBACK, Access
from judgetrial.providers.transports import TIMED_OUT, RawReply, Transport
from judgetrial.providers.transports.deadline import ends_in_time

# httpx also calls a dropped connection a ConnectError, so the cause tells whether anything left.
NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
UNTRUSTED = (
    "the server's certificate is not trusted. Behind a proxy that inspects traffic, set SSL_CERT_FILE to a "
    "file that holds the proxy's certificate"
)


class Http(Transport):
    """Posts JSON requests to one address. It follows no redirect and keeps no cookie."""

    def __init__(self, access: Access, timeout: float, kept_headers: Iterable[str]) -> None:
        self.url, self.access, self.timeout = httpx.URL(access.url), access, timeout
        headers = {"content-type": "application/json", "user-agent": f"judgetrial/{__version__}"}
        headers |= {"accept": "application/json", "accept-encoding": "gzip"}
        self.headers = httpx.Headers(headers | access.headers)
        self.kept_headers = {name.encode() for name in kept_headers}
        self.extensions = {"timeout": {"connect": min(timeout / 2, 15)}}
        direct = self.url.host in LOOPBACK or proxy_bypass(self.url.host)
        proxy = None if direct else getproxies().get(self.url.scheme)
        # The transport alone: a client would add redirects and cookies, and half as much time again.
        self.transport = AiohttpTransport(
            verify=self.url.scheme == "https",
            proxy=_proxy(proxy) if proxy else None,
            limits=httpx.Limits(max_connections=None, keepalive_expiry=4),
        )

    async def send(self, request: bytes) -> RawReply:
        """Post one request, and return the reply with the key hidden in it."""
        call = asyncio.create_task(self._post(request))
        if await ends_in_time(call, self.timeout):
            return call.result()
        call.cancel()
        return RawReply(error=TIMED_OUT)

    async def _post(self, request: bytes) -> RawReply:
        """Make the call, with no limit on its time."""
        # Given a stream, httpx leaves Host and Content-Length to aiohttp, and does not rebuild the headers.
        post = httpx.Request(
            "POST",
            self.url,
            headers=self.headers,
            stream=httpx.ByteStream(request),
            extensions=self.extensions,
        )
        post.read()
        try:
            reply = await self.transport.handle_async_request(post)
            body = await _read(reply)
        except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
            cause = error.__cause__ if isinstance(error, httpx.HTTPError) and error.__cause__ else error
            if isinstance(cause, aiohttp.ClientConnectorCertificateError):
                return RawReply(error=UNTRUSTED, sent=False)
            return RawReply(error=type(cause).__name__, sent=not isinstance(cause, NEVER_SENT))
        headers = {
            name.lower().decode(): self.access.hide(value).decode("latin-1")
            for name, value in reply.headers.raw
            if name.lower() in self.kept_headers
        }
        return RawReply(reply.status_code, self.access.hide(body), headers)

    async def close(self) -> None:
        """Close the open connections."""
        await self.transport.aclose()


def _proxy(address: str) -> httpx.Proxy:
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        # The address may hold a password.
        raise UserError("The proxy in HTTPS_PROXY or HTTP_PROXY is not an http:// address.") from None


async def _read(reply: httpx.Response) -> bytes:
    """Read a reply's whole body, giving up on one that is past the size limit."""
    body = bytearray()
    try:
        async for chunk in reply.aiter_bytes():
            body += chunk
            if len(body) > limits.REPLY_BYTES:
                raise httpx.ReadError("the reply is past the limit")
    finally:
        await reply.aclose()
    return bytes(body)
