"""Who a face belongs to, from how it looks when still."""
