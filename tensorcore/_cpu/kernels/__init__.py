"""Inner loops. Each template is compiled once per instruction set."""
