"""OSDP v2 through libosdp, always under Secure Channel: a reader that we poll, and a panel.

libosdp's own thread is never started. Ours drives it, so that cards can expire between its steps.
"""
