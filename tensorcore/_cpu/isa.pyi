SUPPORTED: tuple[str, ...]
ISA: str
