import datetime
import json
import os
import signal
import socket
import ssl
from http.client import HTTPSConnection

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edge.link.sockets import Address
from tests.sites import PATIENCE_S
from tools.commands.matcher import _console_listener
from tools.console import launch


@pytest.fixture(autouse=True)
def _keep_signal_handlers(monkeypatch):
    monkeypatch.setattr("tools.commands.matcher.stop_on_signals", lambda: None)


def self_signed(path, name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.timedelta(days=1)
    draft = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.DNSName(name), x509.DNSName("localhost")])
    certificate = draft.add_extension(names, False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


def test_beyond_loopback_needs_a_usable_certificate(run, tmp_path):
    assert "needs TLS" in run("matcher", "--console", "0.0.0.0", status=1).stderr
    (tmp_path / "bad.pem").write_text("not a certificate")
    assert "bad.pem" in run("matcher", "--tls-cert", tmp_path / "bad.pem", status=1).stderr


def test_only_a_console_that_was_asked_for_stops_the_matcher(run, monkeypatch, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(launch, "DEFAULT_PORT", taken.getsockname()[1])
        assert _console_listener(None, Address(), None, None) is None
        assert "cannot listen" in run("matcher", "--console", "localhost", status=1).stderr
    monkeypatch.setattr(launch, "_LIBRARIES", ("not_installed",))
    assert _console_listener(None, Address(), None, None) is None
    assert "stridegate[console]" in capsys.readouterr().err


def test_over_tls_and_gone_with_a_killed_matcher(start, store, tmp_path):
    pem = self_signed(tmp_path / "own.pem", "gate.example")
    matcher = start("matcher", "--listen", "127.0.0.1:0", "--tls-cert", pem, "--json")
    port = int(json.loads(matcher.stdout.readline())["console"].rpartition(":")[2])
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trust.load_verify_locations(pem)

    def get(path, body=None, **headers):
        connection = HTTPSConnection("localhost", port, timeout=PATIENCE_S, context=trust)
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        return response, text

    with socket.create_connection(("127.0.0.1", port)):  # a silent client holds up nobody
        response, _ = get("/login", Host="gate.example")
    assert {"Secure", "HttpOnly", "SameSite=Strict"} <= {
        *response.headers["Set-Cookie"].split("; ")
    }
    assert get("/login", Host="other.example")[0].status == 400
    token = store.tokens.add("script", "administrator")
    assert "stridegate_connections 0" in get("/metrics", Authorization=f"Bearer {token}")[1]
    in_chunks = iter([b'{"door":', b'"Back"}'])
    assert get("/api/v1/doors/add", in_chunks, Authorization=f"Bearer {token}")[0].status == 200

    os.kill(matcher.pid, signal.SIGKILL)
    matcher.communicate(timeout=PATIENCE_S)  # the console holds these pipes until it ends
    with pytest.raises(ConnectionRefusedError):
        get("/login")
