import msgspec
import pytest

from board import Profile, shipped_profile
from hal.errors import StridegateError

RELAY = {"pin": 17, "lock": "fail_secure"}
PORT = {"port": "/dev/ttyAMA2", "key_file": "key"}


def test_the_simulator_is_wired_and_mounted_as_a_pi():
    pi4, simulator = shipped_profile("pi4"), shipped_profile("simulator")
    assert msgspec.structs.replace(pi4.door, chip="simulated") == simulator.door
    assert pi4.threshold == simulator.threshold is not None


def test_an_unknown_board_lists_the_known():
    with pytest.raises(StridegateError, match=r"pi4.*simulator"):
        shipped_profile("pi3")


@pytest.mark.parametrize(
    ("door", "cause"),
    [
        ({"relay": {"pin": 17}}, "missing required field `lock`"),
        ({"relay": RELAY | {"lock": "fail_safe"}}, "needs the fire input"),
        ({"relay": RELAY | {"longest_unlock_s": 31}}, "longest_unlock_s"),
        ({"relay": RELAY, "lamps": {"green_pin": 17, "red_pin": 3}}, "pin 17 has two uses"),
        ({"inputs": {"fyre": {"pin": 1, "active_when": "open"}}}, "fyre"),
        ({"panel": PORT, "osdp_reader": PORT}, "port of their own"),
        ({"panel": {"port": "/dev/ttyAMA2"}}, "key_file"),
        ({"card_bits": 32}, "card_bits"),
    ],
)
def test_a_mistake_is_named(door, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        msgspec.convert({"version": 1, "door": {"chip": "simulated"} | door}, Profile)
