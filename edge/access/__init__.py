"""The door's rules: a pure state machine on an injected clock."""
