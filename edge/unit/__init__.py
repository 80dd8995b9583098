"""The door service: wires sensors, templates and the link together."""
