"""Turns the signals that end a service into an event."""

import signal
import threading


def stop_on_signals() -> threading.Event:
    """Only read the event: waiting on it would hold a lock that the handler needs."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop
