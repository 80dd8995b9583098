"""How each door is, from its alarms and from what its units last told this matcher."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import msgspec

from edge.link.messages import Health
from edge.site.incidents import Alarm
from edge.site.records import UnitRecord, moment
from tools.console.context import console, site

SILENT_AFTER_S = 15


class UnitHealth(UnitRecord, frozen=True, kw_only=True):
    online: bool = False
    seen_at: datetime | None = None  # None if not since this matcher started
    health: Health | None = None


class DoorHealth(msgspec.Struct, frozen=True):
    door: str
    online: bool  # it has units, and all are
    units: list[UnitHealth]
    alarms: list[Alarm]


def unit_health() -> list[UnitHealth]:
    contacts, units = console().matcher().traffic.contacts, []
    for record in site().units.records():
        facts = msgspec.structs.asdict(record)
        if not record.revoked_at and (contact := contacts.get(record.unit)):
            facts["online"] = time.time() - contact.time_s < SILENT_AFTER_S
            facts |= {"seen_at": moment(int(contact.time_s)), "health": contact.health}
        units.append(UnitHealth(**facts))
    return units


def door_health(alarms: Sequence[Alarm]) -> list[DoorHealth]:
    """Those that need attention come first."""
    serving, raised = defaultdict(list), defaultdict(list)
    for unit in unit_health():
        if not unit.revoked_at:
            serving[unit.door].append(unit)
    for alarm in alarms:
        raised[alarm.door].append(alarm)
    doors = (
        DoorHealth(
            name, {unit.online for unit in serving[name]} == {True}, serving[name], raised[name]
        )
        for name in door_names()
    )
    return sorted(doors, key=lambda door: (not door.alarms, door.online))


def door_names() -> list[str]:
    return [door.door for door in site().doors.records()]
