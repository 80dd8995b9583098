"""Prometheus metrics. They name doors and units, never people, and need a token."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate

from flask import Blueprint, Response, request
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from werkzeug.exceptions import Unauthorized

from edge.link.traffic import LATENCY_BOUNDS_S
from edge.site.errors import SiteError
from tools.console.api import require_token
from tools.console.context import console, site

metrics = Blueprint("metrics", __name__)


@metrics.before_request
def _guard() -> None:
    """While the database is down, which is when metrics matter, a token keeps its last answer."""
    digest = hashlib.sha256(request.headers.get("Authorization", "").encode()).digest()
    accepted = console().scrapers
    try:
        require_token()
    except Unauthorized:
        accepted.discard(digest)
        raise
    except SiteError:
        if digest not in accepted:
            raise
    accepted.add(digest)


@metrics.get("/metrics")
def scrape() -> Response:
    registry = CollectorRegistry()
    registry.register(_Now())
    return Response(generate_latest(registry), content_type="text/plain; version=0.0.4")


class _Now(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _of_matcher()
        with suppress(SiteError):
            yield from _of_site()


def _of_matcher() -> Iterator[Metric]:
    traffic, site_age_s = console().matcher()
    for name, text, label, counts in (
        ("answers", "Requests answered", "type", traffic.answered),
        ("refusals", "Requests refused", "reason", traffic.refused),
        ("decisions", "Verdicts given", "decision", traffic.decisions),
    ):
        yield _filled(CounterMetricFamily(f"stridegate_{name}", text, labels=[label]), counts)
    bounds = [*map(str, LATENCY_BOUNDS_S), "+Inf"]
    buckets = list(zip(bounds, accumulate(traffic.latency_counts), strict=True))
    yield HistogramMetricFamily(
        "stridegate_verdict_seconds", "From reading to replying", buckets, traffic.latency_sum_s
    )
    yield GaugeMetricFamily("stridegate_connections", "Units connected", traffic.connections)
    yield GaugeMetricFamily("stridegate_site_age_seconds", "Since the site was read", site_age_s)
    contacts = {unit: contact.time_s for unit, contact in traffic.contacts.items()}
    healths = {unit: c.health for unit, c in traffic.contacts.items() if c.health}
    ready = {unit: health.state == "ready" for unit, health in healths.items()}
    queued = {unit: health.queued_events for unit, health in healths.items()}
    yield _gauge("unit_last_contact_timestamp_seconds", "With this matcher", "unit", contacts)
    yield _gauge("unit_ready", "1 if it can let people in", "unit", ready)
    yield _gauge("unit_queued_events", "Events not yet logged", "unit", queued)


def _of_site() -> Iterator[Metric]:
    alarms = Counter(alarm.reason for alarm in site().incidents.alarms())
    owing = {u.unit: u.erasure_due for u in site().units.records() if not u.revoked_at}
    failing = {hook.name: hook.failure is not None for hook in site().webhooks.records()}
    yield GaugeMetricFamily("stridegate_people", "People known", site().directory.count())
    yield _gauge("alarms", "Alarms that stand", "reason", alarms)
    yield _gauge("unit_erasure_due", "1 until it confirms an erasure", "unit", owing)
    yield _gauge("webhook_failing", "1 if the latest attempt failed", "webhook", failing)


def _gauge(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"stridegate_{name}", text, labels=[label]), values)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Mapping[str, float]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], float(value))
    return family
