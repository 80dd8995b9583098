"""The encrypted ZeroMQ link between units and a matcher."""
