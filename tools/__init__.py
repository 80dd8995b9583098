"""The stridegate command."""
