"""The pages that show a fleet, and who may see them."""
