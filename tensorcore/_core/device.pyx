"""Names of devices."""

cimport cython


@cython.final
@cython.binding(False)
cdef class Device:
    """Device(name="cpu")

    Where a tensor's memory lives: "cpu", "cuda" (the same as "cuda:0") or "cuda:N".
    """

    def __cinit__(self, name="cpu"):
        if not isinstance(name, (str, Device)):
            raise TypeError(f"device: expected a name such as 'cpu' or 'cuda:0', got {name!r}")
        kind, colon, number = str(name).partition(":")
        if kind == "cuda" and (number.isdecimal() or not colon):
            self.index = int(number or 0)
        elif kind != "cpu" or colon:
            raise ValueError(f"device: {name!r} is not 'cpu', 'cuda' or 'cuda:N'")
        self.type = kind

    def __str__(self):
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self):
        return f"Device({str(self)!r})"

    def __eq__(self, other):
        if not isinstance(other, (str, Device)):
            return NotImplemented
        return str(self) == str(other)

    def __hash__(self):
        return hash(str(self))

    def __reduce__(self):
        return Device, (str(self),)


HOST = Device("cpu")
