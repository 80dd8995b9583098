"""The site's append-only log of door events and operator actions."""
