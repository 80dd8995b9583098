"""Calibration and search: templates in, verdicts out."""
