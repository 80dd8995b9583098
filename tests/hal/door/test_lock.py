"""Real processes and real signals, against a lock that stays as it is when its holder dies."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from msgspec.structs import replace

from hal.door import Door, Health, guard, lock
from hal.door.door import chip_of
from hal.errors import DeviceError
from tests.door_rig import next_event, until

SERVICE = """
import pathlib, sys
from board import shipped_profile
from hal.door import Door
with Door(shipped_profile("simulator").door, pathlib.Path(sys.argv[1])) as door:
    print(flush=True)
    for seconds in sys.stdin:
        door.grant(None, float(seconds))
        print(flush=True)
"""
STUCK = """
import time
from hal.door.folder_pins import _Output
drive = _Output.set
_Output.set = lambda self, active: (drive(self, active), time.sleep(60 * active))
"""
LONG_S = 10  # a pulse that ends well before this was cut short
PROMPT_S = 5  # allows for a loaded machine


class Service:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        assert process.stdout.readline()
        (self.guard_pid,) = children(self.pid)

    def unlock(self, seconds):
        print(seconds, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline()


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in lists for child in file.read_text().split()]


@contextmanager
def running(folder):
    with subprocess.Popen(
        [sys.executable, "-c", SERVICE, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield Service(process)
        finally:
            process.kill()


def only_pulse_s(world):
    until(lambda: not world.unlocked)
    ((began_s, ended_s),) = world.unlocks()
    return ended_s - began_s


def limited(wiring, longest_s):
    return replace(wiring, relay=replace(wiring.relay, longest_unlock_s=longest_s))


def test_a_grant_lasts_as_asked_and_a_second_extends_it(wiring, world, tmp_path):
    with Door(wiring, tmp_path) as door:
        door.grant(None, 0.5)
        assert world.unlocks()
        door.grant(None, 0.8)
        door.grant(None, 0.01)
        assert 0.8 <= only_pulse_s(world) < PROMPT_S


def test_no_grant_and_no_run_of_grants_outlasts_the_limit(wiring, world, tmp_path):
    with Door(limited(wiring, 0.2), tmp_path) as door:
        door.grant(None, float("inf"))
        assert only_pulse_s(world) < PROMPT_S
        for _ in range(40):
            door.grant(None, 0.15)
            time.sleep(0.02)
    pulses = world.unlocks()[1:]
    assert len(pulses) >= 3
    assert all(b.began_s - a.ended_s >= guard.REST_S for a, b in pairwise(pulses))


def test_nonsense_does_not_unlock(wiring, world, tmp_path):
    with Door(wiring, tmp_path) as door:
        for seconds in 0, -1, float("nan"):
            door.grant(None, seconds)
    assert world.unlocks() == []


def test_closing_locks_and_no_grant_follows(wiring, world, tmp_path):
    with Door(wiring, tmp_path) as door:
        door.grant(None, LONG_S)
    assert not world.unlocked
    with pytest.raises(DeviceError, match="pin 17"):
        door.grant(None, 1)
    door.close()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_the_death_of_the_process_group_locks(world, tmp_path, number):
    with running(tmp_path) as service:
        service.unlock(LONG_S)
        os.killpg(service.pid, number)
        assert only_pulse_s(world) < PROMPT_S


def test_sigterm_to_both_locks(world, tmp_path):
    with running(tmp_path) as service:
        service.unlock(LONG_S)
        os.kill(service.guard_pid, signal.SIGTERM)
        os.kill(service.pid, signal.SIGTERM)
        assert only_pulse_s(world) < PROMPT_S


@pytest.mark.parametrize("who", [["pid"], ["guard_pid"], ["pid", "guard_pid"]], ids="+".join)
def test_a_pulse_ends_whoever_is_stopped(world, tmp_path, who):
    with running(tmp_path) as service:
        service.unlock(0.5)
        for name in who:
            os.kill(getattr(service, name), signal.SIGSTOP)
        assert 0.5 <= only_pulse_s(world) < PROMPT_S


def test_a_killed_guard_is_replaced_and_the_door_locked(wiring, world, tmp_path):
    others = set(children(os.getpid()))
    with Door(wiring, tmp_path) as door:
        (guard_pid,) = set(children(os.getpid())) - others
        door.grant(None, LONG_S)
        os.kill(guard_pid, signal.SIGKILL)
        assert "died" in next_event(door, Health).fault
        assert only_pulse_s(world) < PROMPT_S
        assert next_event(door, Health).fault is None
        door.grant(None, LONG_S)
        assert world.unlocked


def test_a_guard_stuck_in_its_driver_is_replaced(wiring, world, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lock, "_RUN", STUCK + lock._RUN)
        door = Door(wiring, tmp_path)
    with door:
        with pytest.raises(DeviceError, match="does not answer"):
            door.grant(None, LONG_S)
        assert only_pulse_s(world) < PROMPT_S


def test_with_both_killed_the_next_start_locks(wiring, world, tmp_path):
    with running(tmp_path) as service:
        service.unlock(LONG_S)
        os.kill(service.pid, signal.SIGSTOP)
        os.waitpid(service.pid, os.WUNTRACED)
        os.kill(service.guard_pid, signal.SIGKILL)
    assert world.unlocked  # only hardware can end this pulse: see docs/wiring.md
    with Door(wiring, tmp_path):
        assert not world.unlocked


def test_restarts_never_pulse(world, tmp_path):
    for number in signal.SIGKILL, signal.SIGTERM, signal.SIGKILL:
        with running(tmp_path) as service:
            os.kill(service.pid, number)
    assert world.unlocks() == []


def test_a_second_service_is_refused_the_relay(wiring, world, tmp_path):
    with Door(wiring, tmp_path), pytest.raises(DeviceError, match=r"pin 17: .*busy"):
        Door(wiring, tmp_path)


def test_a_request_that_was_held_up_is_refused(wiring, world, tmp_path):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    arguments = guard.arguments(chip_of(wiring, tmp_path), wiring.relay.pin, False, LONG_S)
    command = [sys.executable, "-c", lock._RUN, *arguments]
    with theirs, subprocess.Popen(command, stdin=theirs), ours:
        assert ours.recv(99) == guard.DONE
        ours.send(guard.REQUEST.pack(time.monotonic() - 1, 5))
        assert b"too late" in ours.recv(99)
    assert world.unlocks() == []
