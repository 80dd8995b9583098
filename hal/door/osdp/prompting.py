"""Brings back a panel that has not noticed the end of its session.

A damaged packet or a restart of the unit ends it. libosdp then refuses every command, with NAK 6
(no secure channel) or NAK 4 (wrong sequence number), and most panels start again at once. Some,
such as `osdp` 1.6, do so only on NAK 5 and never reset their sequence number.
"""

import binascii
import re

from hal.door.osdp.line import Line

_MOST_REFUSALS = 6
_PLAIN_NAK = re.compile(
    rb"(?P<mark>\xff?)(?P<head>\x53.\x09\x00[\x04-\x07]\x41)(?P<code>[\x04\x06])..", re.DOTALL
)
_WRONG_SEQUENCE, _NO_SECURITY_BLOCK = b"\x04", b"\x05"
_CRC_START = 0x1D0F


class PromptingLine(Line):
    """Alters one refusal in a long run of them."""

    _refusals = 0

    def write(self, buf: bytes) -> int:
        nak = _PLAIN_NAK.fullmatch(buf)
        self._refusals = self._refusals + 1 if nak else 0
        if nak is None or self._refusals % _MOST_REFUSALS:
            return super().write(buf)
        if nak["code"] == _WRONG_SEQUENCE:
            return len(buf)  # unanswered, the panel repeats its number while ours moves on
        packet = nak["head"] + _NO_SECURITY_BLOCK
        crc = binascii.crc_hqx(packet, _CRC_START).to_bytes(2, "little")
        return super().write(nak["mark"] + packet + crc)
