"""One POST per call, through httpx on aiohttp."""

from collections.abc import Iterable
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx

from judgetrial import __version__
from judgetrial.common.errors import UserError
from judgetrial.providers.keys import LOOPBACK, Access
from judgetrial.providers.transports import TIMED_OUT, RawReply, Transport
from judgetrial.providers.transports.deadline import within
from judgetrial.providers.transports.on_aiohttp import OnAiohttp

NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
UNTRUSTED = (
    "the server's certificate is not trusted. Behind a proxy that inspects traffic, set SSL_CERT_FILE to a "
    "file that holds the proxy's certificate"
)
USUAL_HEADERS = {
    "content-type": "application/json",
    "user-agent": f"judgetrial/{__version__}",
    "accept": "application/json",
    "accept-encoding": "gzip",
}


class Http(Transport):
    """Posts JSON requests to one address. It follows no redirect and keeps no cookie."""

    def __init__(self, access: Access, timeout: float, kept_headers: Iterable[str]) -> None:
        self.url, self.access, self.timeout = httpx.URL(access.url), access, timeout
        self.kept_headers = {name.encode() for name in kept_headers}
        # The transport alone: a client would add redirects and cookies, and half as much time again.
        self.transport = OnAiohttp(
            USUAL_HEADERS | access.headers,
            verify=httpx.create_ssl_context() if self.url.scheme == "https" else True,
            proxy=_proxy_for(self.url),
            connect_seconds=min(timeout / 2, 15),
        )

    async def send(self, request: bytes) -> RawReply:
        """Post one request, and return the reply with the key hidden in it."""
        post = httpx.Request("POST", self.url, stream=httpx.ByteStream(request))
        try:
            reply = await within(self.timeout, self.transport.handle_async_request(post))
        except aiohttp.ClientConnectorCertificateError:
            return RawReply(error=UNTRUSTED, sent=False)
        except NEVER_SENT as error:
            return RawReply(error=type(error).__name__, sent=False)
        except TimeoutError:
            return RawReply(error=TIMED_OUT)
        except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
            return RawReply(error=type(error).__name__)
        headers = {
            name.lower().decode(): self.access.hide(value).decode("latin-1")
            for name, value in reply.headers.raw
            if name.lower() in self.kept_headers
        }
        assert isinstance(reply.stream, httpx.ByteStream)
        return RawReply(reply.status_code, self.access.hide(b"".join(reply.stream)), headers)

    async def close(self) -> None:
        """Close the open connections."""
        await self.transport.aclose()


def _proxy_for(url: httpx.URL) -> str | None:
    """The address of the proxy that the environment names for calls to this address, if it names one."""
    if url.host in LOOPBACK or proxy_bypass(url.host) or not (given := getproxies().get(url.scheme)):
        return None
    address = given if "://" in given else f"http://{given}"
    try:
        httpx.Proxy(address)
    except (ValueError, httpx.InvalidURL):
        # The address may hold a password.
        raise UserError("The proxy in HTTPS_PROXY or HTTP_PROXY is not an http:// address.") from None
    return address
