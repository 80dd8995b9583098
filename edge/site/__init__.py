"""What a site stores, the operations on it, and the matcher service."""
