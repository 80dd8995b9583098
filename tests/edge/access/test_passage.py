import pytest

from edge.access.signals import Badge, Contact, Crossed, ExitButton, Fire, Tamper
from tests.edge.access.rig import Rig, match, seen

OPEN, SHUT, IN, OUT, GRANT = Contact(True), Contact(False), Crossed("in"), Crossed("out"), Badge(3)


@pytest.mark.parametrize(
    ("opener", "steps", "alarms"),
    [
        ("relay", [GRANT, OPEN, IN, SHUT], []),
        ("relay", [GRANT, OPEN, SHUT, 1, IN], []),  # counted just after the leaf shut
        ("relay", [GRANT, OPEN, 20, IN, SHUT], []),  # on crutches
        ("relay", [GRANT, OPEN, IN, IN, IN, SHUT], ["tailgating"]),
        ("relay", [GRANT, 2, GRANT, OPEN, IN, IN, SHUT], ["tailgating"]),
        ("relay", [GRANT, 9, ExitButton(), OPEN, OUT, IN, SHUT], ["tailgating"]),
        ("relay", [ExitButton(), OPEN, SHUT], []),
        ("relay", [OPEN, 2, OUT, SHUT], []),
        ("relay", [OPEN, 2, SHUT], ["door_forced"]),
        ("relay", [GRANT, 6, OPEN, 6, OUT, SHUT], ["door_forced"]),
        ("relay", [OPEN, IN, OUT, SHUT], ["tailgating", "door_forced"]),
        ("relay", [GRANT, OPEN, 90, IN, SHUT], ["door_held", "tailgating"]),
        ("relay", [GRANT, OPEN, IN, 20, GRANT, IN, 20, SHUT], []),
        ("relay", [Tamper(True), Tamper(True), 5, Tamper(False)], ["tamper"]),
        ("relay", [Fire(True), OPEN, OUT, IN, 90, SHUT, Fire(False)], ["fire"]),
        ("panel", [GRANT, 1, OPEN, IN, IN, SHUT], ["tailgating"]),
        ("panel", [OPEN, 8, IN, SHUT], []),  # released from a desk
        ("panel", [OPEN, IN, IN, SHUT], ["tailgating"]),
        ("panel", [OPEN, OUT, IN, SHUT], ["tailgating"]),
        ("panel", [OPEN, 40, SHUT], ["door_held"]),
    ],
)
def test_each_alarm_is_raised_once_and_cleared(opener, steps, alarms):
    rig = Rig(opener=opener)
    for step in [*steps, 30]:
        for _ in range(step if isinstance(step, int) else 0):
            rig.wait(1)
        if not isinstance(step, int):
            rig.send(step)
    assert rig.reasons("alarm") == alarms
    assert sorted(rig.reasons("cleared")) == sorted(alarms)
    assert not rig.door.alarms


def test_two_grants_admit_two():
    rig = Rig()
    rig.send(GRANT, OPEN, seen(1, "gait"), Badge(1))
    rig.answer(match("ann"))
    rig.send(IN, IN)
    assert not rig.door.alarms
    rig.send(IN)
    assert rig.door.alarms == {"tailgating"}


def test_exit_and_fire_are_only_observed():
    rig = Rig(handle_exit_s=0)
    rig.send(OPEN)
    assert rig.door.alarms == {"door_forced"}
    rig.send(ExitButton(), ExitButton(), Fire(True))
    assert (rig.admitted, rig.reasons("door")) == ([], ["opened", "exit_button"])
