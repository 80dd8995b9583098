"""Foreground, tracking, and the networks that find bodies."""
