"""The httpx transport that carries requests on aiohttp, which takes far less time for each than httpx's own."""

import ssl
from collections.abc import Mapping
from functools import cached_property

import aiohttp
import httpx
from yarl import URL

from judgetrial.common import limits

KEEP_ALIVE_SECONDS = 4


class OnAiohttp(httpx.AsyncBaseTransport):
    """Sends httpx requests through one aiohttp session, and raises aiohttp's errors.

    Every request goes with `headers`, and not with its own. It follows no redirect and keeps no cookie.
    """

    def __init__(
        self,
        headers: Mapping[str, str],
        *,
        verify: ssl.SSLContext | bool,
        proxy: str | None,
        connect_seconds: float,
    ) -> None:
        self.headers, self.verify, self.proxy, self.connect_seconds = headers, verify, proxy, connect_seconds

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        """The open connections. It is made on first use, because it needs the running event loop."""
        # It is not given the headers, since aiohttp would show them, and so the key, to a proxy.
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS, ssl=self.verify),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self.proxy,
            timeout=aiohttp.ClientTimeout(connect=self.connect_seconds),
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Send a request, and return a response whose `stream` holds the whole body, unpacked."""
        async with self.session.request(
            request.method,
            URL(str(request.url), encoded=True),
            headers=self.headers,
            data=request.read(),
            allow_redirects=False,
        ) as reply:
            body = bytearray()
            while chunk := await reply.content.readany():
                body += chunk
                if len(body) > limits.REPLY_BYTES:
                    raise httpx.ReadError("the reply is past the limit")
        return httpx.Response(reply.status, headers=reply.raw_headers, stream=httpx.ByteStream(bytes(body)))

    async def aclose(self) -> None:
        """Close the open connections."""
        await self.session.close()
