"""gpiod's own Python classes run here. Only the C objects that talk to the kernel are stand-ins."""

import ast
import errno
import inspect
import os
import time
from contextlib import closing
from pathlib import Path

import gpiod
import pytest
from gpiod import _ext
from gpiod.line import Value
from msgspec.structs import replace

from board import shipped_profile
from hal.door import CardRead, Door, Health, InputChange, gpio, wiegand
from hal.errors import DeviceError
from tests.door_rig import CARD, next_event

LABELS = {"gpiochip0": "raspberrypi-exp-gpio", "gpiochip4": "pinctrl-bcm2711"}


class LineConfig:
    def __init__(self):
        self.lines = {}

    def add_line_settings(self, offsets, settings):
        self.lines |= dict.fromkeys(offsets, settings)


class Request:
    chip_name = "gpiochip4"

    def __init__(self, lines, buffer_size):
        self.lines, self.buffer_size, self.offsets = lines, buffer_size, list(lines)
        self.fd, self._wake = os.pipe()
        self.values = dict.fromkeys(lines, Value.INACTIVE)
        self._events = []

    def edge(self, pin, kind, time_ns):
        self._events.append(gpiod.EdgeEvent(kind, time_ns, pin, 0, 0))
        os.write(self._wake, b"!")

    def read_edge_events(self, max_events):
        if self._events[0].line_offset not in self.lines:
            raise OSError(errno.ENODEV, "No such device")
        return [self._events.pop(0) for _ in os.read(self.fd, max_events or 64)]

    def get_values(self, offsets, values):
        values[:] = [self.values[offset] for offset in offsets]

    def set_values(self, values):
        self.values |= values

    def release(self):
        os.close(self.fd)
        os.close(self._wake)


class Chip:
    requests = None

    def __init__(self, path):
        self._name = Path(path).name

    def get_info(self):
        return gpiod.ChipInfo(self._name, LABELS[self._name], 58)

    def get_line_name(self, offset):
        return f"GPIO{offset}"

    def request_lines(self, line_cfg, consumer, event_buffer_size):
        assert self._name == "gpiochip4"
        self.requests.append(Request(line_cfg.lines, event_buffer_size))
        return self.requests[-1]

    def close(self):
        pass


@pytest.fixture
def requests(tmp_path, monkeypatch):
    for name in LABELS:
        (tmp_path / name).touch()
    monkeypatch.setattr(gpio, "DEVICES", tmp_path)
    monkeypatch.setattr(_ext, "Chip", Chip)
    monkeypatch.setattr(_ext, "LineConfig", LineConfig)
    monkeypatch.setattr(_ext, "LineSettings", dict)
    monkeypatch.setattr(Chip, "requests", [])
    return Chip.requests


@pytest.fixture
def pi4():
    return replace(shipped_profile("pi4").door, relay=None, lamps=None)


@pytest.mark.parametrize("stand_in", [Chip, LineConfig, Request])
def test_the_stand_ins_have_the_signatures_that_gpiod_declares(stand_in):
    stubs = ast.parse(Path(gpiod.__file__).with_name("_ext.pyi").read_text())
    (real,) = (node for node in stubs.body if getattr(node, "name", "") == stand_in.__name__)
    declared = {method.name: [arg.arg for arg in method.args.args] for method in real.body}
    for name, method in inspect.getmembers(stand_in, inspect.isfunction):
        if name not in ("__init__", "edge"):
            assert list(inspect.signature(method).parameters) == declared[name]


@pytest.mark.parametrize("active_low", [False, True])
def test_the_relay_line_is_inactive_from_its_request(requests, active_low):
    with closing(gpio.GpioPins("pinctrl-bcm2711").output(17, active_low)) as relay:
        settings = requests[0].lines[17]
        assert settings["direction"] == _ext.DIRECTION_OUTPUT
        assert settings["output_value"] == _ext.VALUE_INACTIVE
        assert settings["active_low"] == active_low
        for active, value in (True, Value.ACTIVE), (False, Value.INACTIVE):
            relay.set(active)
            assert requests[0].values == {17: value}


def test_switches_are_debounced_and_cards_carry_the_kernels_time(requests, pi4, tmp_path):
    with Door(pi4, tmp_path) as door:
        (request,) = requests
        assert request.lines[22]["debounce_period"] == 30_000
        assert request.lines[22]["edge_detection"] == _ext.EDGE_BOTH
        assert request.lines[5]["debounce_period"] == 0
        assert request.lines[5]["edge_detection"] == _ext.EDGE_FALLING
        assert {line["event_clock"] for line in request.lines.values()} == {_ext.CLOCK_MONOTONIC}
        assert request.buffer_size >= 37
        assert [change.input for change in door.read(0) if change.active] == ["exit_button"]

        request.edge(22, _ext.EDGE_EVENT_TYPE_RISING, 1_500_000_000)
        assert next_event(door, InputChange) == InputChange(1.5, "door_open", True)

        began_ns = time.monotonic_ns() + 500_000_000  # ahead, so that a slow test splits no card
        for n, bit in enumerate(wiegand.encode(CARD, 26)):
            request.edge(5 + bit, _ext.EDGE_EVENT_TYPE_FALLING, began_ns + n * 2_000_000)
        assert next_event(door, CardRead) == CardRead((began_ns + 50_000_000) / 1e9, CARD)


def test_a_failed_read_is_named_and_the_lines_are_taken_again(requests, pi4, tmp_path):
    with Door(pi4, tmp_path) as door:
        requests[0].edge(99, _ext.EDGE_EVENT_TYPE_RISING, 0)
        assert next_event(door, Health).fault == "pinctrl-bcm2711: No such device"
        assert next_event(door, Health).fault is None
        assert len(requests) == 2


def test_a_wrong_label_lists_the_chips(requests, pi4, tmp_path):
    with pytest.raises(DeviceError, match="found raspberrypi-exp-gpio, pinctrl-bcm2711"):
        Door(replace(pi4, chip="pinctrl-rp1"), tmp_path)


def test_a_pin_that_the_chip_lacks(requests, pi4, tmp_path):
    with pytest.raises(DeviceError, match="no pin 58"):
        Door(replace(pi4, wiegand_reader=replace(pi4.wiegand_reader, d1_pin=58)), tmp_path)
