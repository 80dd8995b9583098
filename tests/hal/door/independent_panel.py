"""Runs the panel of the `osdp` package, and prints each card. Arguments: port, master key."""

import os
import sys

from osdp import ControlPanel, SerialPortOsdpConnection


class Panel(ControlPanel):
    def on_raw_card_data_reply_received(self, address, card):
        print(card.bit_count, bytes(card.data).hex(), flush=True)


panel = Panel(bytes.fromhex(sys.argv[2]))
bus = panel.start_connection(SerialPortOsdpConnection(sys.argv[1], 115200))
panel.add_device(bus, address=0, use_crc=True, use_secure_channel=True)
sys.stdin.read()
os._exit(0)
