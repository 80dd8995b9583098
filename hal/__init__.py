"""Devices behind narrow interfaces. Recorded files and the simulator are devices too."""
