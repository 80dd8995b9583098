"""How a mouth moves while it says a pass-word."""
