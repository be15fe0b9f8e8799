"""One module per way in which samples arrive. Each only listens, and hands what it hears to its state."""
