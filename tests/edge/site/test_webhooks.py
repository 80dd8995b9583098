import base64
import hmac
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from edge.site import webhooks, webhooks_courier
from edge.site.errors import SiteError
from edge.site.store import Site
from edge.site.webhooks_courier import delivering
from tests.consoles import happen, last_entry
from tests.sites import eventually


class Receiver(BaseHTTPRequestHandler):
    """Answers with the status that the path names, or trickles without end."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers, body))
        with suppress(OSError):
            while self.path == "/slow" and not self.server.over.wait(0.05):
                self.wfile.write(b"H")
            self.send_response_only(200 if self.path == "/slow" else int(self.path[1:4]))
            self.send_header("Location", "/200")
            self.end_headers()


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(webhooks_courier, "POLL_S", 0.02)
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.over = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.over.set()
        server.shutdown()


def test_two_matchers_send_each_new_alarm_once_signed_and_in_order(site, receiver):
    happen(site, "alarm", "from_before")
    secret = site.webhooks.add("guard", f"{receiver.url}/204?key=1")
    with Site(site.folder.path) as other, delivering(site.webhooks), delivering(other.webhooks):
        happen(site, "refused", "unknown_badge")
        numbers = [happen(site, kind, "tamper") for kind in ("alarm", "cleared") * 5]
        eventually(lambda: len(receiver.posts) >= len(numbers))
    assert [json.loads(body)["data"]["number"] for *_, body in receiver.posts] == numbers
    key = base64.b64decode(secret.removeprefix("whsec_"))
    for path, headers, body in receiver.posts:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        assert (path, headers["webhook-signature"]) == ("/204?key=1", f"v1,{signature}")


@pytest.mark.parametrize("status", [500, 307])
def test_retries_are_bounded_and_giving_up_is_logged(site, receiver, monkeypatch, status):
    monkeypatch.setattr(webhooks, "RETRY_AFTER_S", (0, 0))
    site.webhooks.add("guard", f"{receiver.url}/{status}")
    number = happen(site, "alarm", "fire")
    with delivering(site.webhooks):
        eventually(lambda: any(e.reason == "webhook_failed" for e in site.log.entries()))
    assert [path for path, *_ in receiver.posts] == [f"/{status}"] * 3
    assert len({headers["webhook-id"] for _, headers, _ in receiver.posts}) == 1
    assert last_entry(site, "webhook_failed").detail == f"guard: entry {number}"
    assert site.webhooks.records()[0].failure == f"status {status}"


def test_a_slow_receiver_holds_up_no_other(site, receiver, monkeypatch):
    monkeypatch.setattr(webhooks_courier, "ANSWER_WITHIN_S", 600)
    site.webhooks.add("a", f"{receiver.url}/slow")
    site.webhooks.add("b", f"{receiver.url}/200")
    with delivering(site.webhooks):
        for _ in range(3):
            happen(site, "alarm", "fire")
        expected = ["/200"] * 3 + ["/slow"]
        eventually(lambda: sorted(path for path, *_ in receiver.posts) == expected)


def test_a_trickling_receiver_is_cut_off(site, receiver, monkeypatch):
    monkeypatch.setattr(webhooks_courier, "ANSWER_WITHIN_S", 0.3)
    site.webhooks.add("a", f"{receiver.url}/slow")
    happen(site, "alarm", "fire")
    with delivering(site.webhooks):
        assert "in time" in eventually(lambda: site.webhooks.records()[0].failure)


def test_a_dead_matchers_delivery_is_taken_over(site, receiver, monkeypatch):
    site.webhooks.add("guard", f"{receiver.url}/200")
    happen(site, "alarm", "fire")
    [webhook] = site.webhooks.due()
    lost = site.webhooks.claim(webhook)
    assert site.webhooks.claim(webhook) is None
    later_s = time.time() + webhooks.LEASE_S + 1
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert site.webhooks.claim(webhook).body == lost.body


@pytest.mark.parametrize(
    "url",
    ["ftp://127.0.0.1", "127.0.0.1/x", "http://", "http://127.0.0.1:x", "http://a:b@127.0.0.1"],
)
def test_a_bad_address_is_refused(site, url):
    with pytest.raises(SiteError, match="http or https"):
        site.webhooks.add("guard", url)
