"""What the HTTP transport puts on the wire, and makes of what comes back."""

import asyncio
import base64
import gzip
import shutil
import ssl
import subprocess

import pytest

from judgetrial.common.errors import UserError
from judgetrial.providers.keys import Access
from judgetrial.providers.transports import TIMED_OUT
from judgetrial.providers.transports.http import Http

KEY = "sk-a-secret-key"


def response(body=b"{}", *headers, status=200):
    lines = [b"HTTP/1.1 %d X" % status, b"content-length: %d" % len(body), *headers]
    return b"\r\n".join(lines) + b"\r\n\r\n" + body


def exchange(answer, address=lambda port: f"http://127.0.0.1:{port}", *, tls=None, timeout=5):
    """Make one call while a loopback server gives this answer. Returns the reply and the heads that it got."""
    heads = []

    async def serve(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(answer)
        await reader.read()
        writer.close()

    async def call():
        async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as listening:
            access = Access(address(listening.sockets[0].getsockname()[1]), KEY, {"authorization": KEY})
            http = Http(access, timeout, ["x-request-id"])
            reply = await http.send(b"{}")
            await http.close()
            return reply

    return asyncio.run(call()), heads


def test_a_packed_reply_is_unpacked_and_only_the_named_headers_are_kept():
    packed = gzip.compress(b'{"echo": "%b"}' % KEY.encode())
    reply, _ = exchange(response(packed, b"Content-Encoding: gzip", b"X-Request-Id: 7", b"Set-Cookie: a=b"))
    assert (reply.status, reply.body, reply.headers) == (200, b'{"echo": "[key]"}', {"x-request-id": "7"})


@pytest.mark.parametrize("body", [gzip.compress(b" " * 2000), b"not gzip"], ids=["too large", "damaged"])
def test_a_reply_that_cannot_be_unpacked_counts_as_sent(monkeypatch, body):
    monkeypatch.setattr("judgetrial.common.limits.REPLY_BYTES", 1000)
    reply, _ = exchange(response(body, b"content-encoding: gzip"))
    assert (reply.status, reply.body, reply.sent) == (None, None, True) and reply.error != TIMED_OUT


def test_a_reply_that_stalls_times_out():
    reply, _ = exchange(response(b"{}")[:-1], timeout=0.3)
    assert (reply.error, reply.sent) == (TIMED_OUT, True)


@pytest.fixture
def through_proxy(monkeypatch):
    """Makes the loopback server the proxy for an address, which is then never looked up."""

    def at(address):
        def set_up(port):
            proxy = f"me:p%40ss@127.0.0.1:{port}"
            monkeypatch.setenv(f"{address.partition(':')[0]}_proxy", proxy)
            monkeypatch.setenv("no_proxy", "")
            return address

        return set_up

    return at


LOGIN = f"Proxy-Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}"


def test_a_proxy_gets_its_login_and_never_the_key_of_an_https_call(through_proxy):
    reply, [head] = exchange(response(status=403), through_proxy("https://judge.invalid/v1"))
    assert head.startswith("CONNECT judge.invalid:443 ") and LOGIN in head and KEY not in head
    assert (reply.error, reply.sent) == ("ClientHttpProxyError", False)


def test_a_plain_call_goes_through_its_proxy_with_the_address_as_written(through_proxy):
    reply, [head] = exchange(response(), through_proxy("http://judge.invalid/a%3Ab?api-version=1"))
    assert head.startswith("POST http://judge.invalid/a%3Ab?api-version=1 ") and LOGIN in head
    assert reply.status == 200


def test_a_malformed_proxy_is_refused_without_being_quoted(monkeypatch):
    monkeypatch.setenv("https_proxy", "ftp://me:hunter2@127.0.0.1")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(UserError, match="HTTPS_PROXY") as refused:
        Http(Access("https://judge.invalid", None, {}), 5, ())
    assert "hunter2" not in str(refused.value)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_names_the_variable_that_mends_it(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def call():
        return exchange(response(), lambda port: f"https://127.0.0.1:{port}", tls=context)[0]

    refused = call()
    assert "SSL_CERT_FILE" in refused.error and not refused.sent
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert call().status == 200
