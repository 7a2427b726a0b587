"""The library's own exceptions."""


class ReadOnlyError(TypeError, ValueError):
    """A write to a read-only tensor was refused."""

    __module__ = "tensorcore"


class DeviceError(RuntimeError):
    """A device is missing, has failed, or differs between operands."""

    __module__ = "tensorcore"
