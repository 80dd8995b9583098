"""What the door's tests share: patient waiting, and an RS-485 cable made of two terminals."""

import os
import random
import select
import threading
import time
import tty

from hal.errors import DeviceError

KEY = bytes.fromhex("8f1c02d7a4b35e6690c1fe2d7b48a3e5")
CARD = 0xD41B81
CARD_BYTES = bytes.fromhex("ea0dc080")  # 1 11010100 0001101110000001 0, padded


def until(condition, patience_s=15.0):
    deadline_s = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.005)
    return result


def next_event(door, *kinds, where=lambda event: True):
    def arrived():
        return [event for event in door.read(0.02) if isinstance(event, kinds) and where(event)]

    return until(arrived)[0]


def grant_when_online(door):
    def granted():
        try:
            door.grant(CARD, 5)
        except DeviceError:
            return False
        return True

    until(granted)


class Cable:
    """`ours` and `theirs` are its ends. It records each direction, and can be cut or made noisy."""

    def __init__(self):
        self._ends = [os.openpty(), os.openpty()]
        for master, slave in self._ends:
            tty.setraw(slave)
            os.set_blocking(master, False)
        self.ours, self.theirs = (os.ttyname(slave) for _, slave in self._ends)
        self.from_us, self.from_them = bytearray(), bytearray()
        self.damage_ours = self.damage_theirs = bytes
        self._open = True
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def cut(self):
        self.damage_ours = self.damage_theirs = lambda data: b""

    def lose(self, what):
        """All the "polls", or only the "replies" that are long enough to hold a card."""
        if what == "polls":
            self.cut()
        else:
            self.damage_ours = lambda data: b"" if len(data) > 20 else data

    def add_noise(self, seed):
        rng = random.Random(seed)
        self.damage_ours = self.damage_theirs = lambda data: (
            bytes(byte ^ (rng.random() < 0.2) << rng.randrange(8) for byte in data)
            + rng.randbytes(5)
        )

    def mend(self):
        self.damage_ours = self.damage_theirs = bytes

    def close(self):
        self._open = False
        self._thread.join()
        for fds in self._ends:
            for fd in fds:
                os.close(fd)

    def _carry(self):
        (ours, _), (theirs, _) = self._ends
        while self._open:
            for fd in select.select([ours, theirs], [], [], 0.05)[0]:
                data = os.read(fd, 4096)
                if fd == ours:
                    self.from_us += data
                    os.write(theirs, self.damage_ours(data))
                else:
                    self.from_them += data
                    os.write(ours, self.damage_theirs(data))
