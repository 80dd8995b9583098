"""What became of one scenario."""

import msgspec


class Outcome(msgspec.Struct, frozen=True):
    scenario: str
    opened: bool  # from the simulated lock
    alarms: tuple[str, ...]  # from the log, as is the reason
    reason: str
    story: str
    verdicts: tuple[str, ...]  # the matcher's, in words

    def in_words(self) -> str:
        alarms = "".join(f", alarm: {alarm}" for alarm in self.alarms)
        door = f"{'opened' if self.opened else 'stayed locked'} ({self.reason}){alarms}"
        return "; ".join([*self.verdicts, door])
