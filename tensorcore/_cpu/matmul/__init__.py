"""Matrix products on the CPU: `plan` chooses how, and `run` does it."""
