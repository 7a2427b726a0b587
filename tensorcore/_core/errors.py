"""The library's own exceptions."""


class ReadOnlyError(TypeError, ValueError):
    """A write to a read-only tensor was refused."""

    __module__ = "tensorcore"


class UnsupportedDataError(TypeError):
    """Data or a dtype that no tensor can hold. An `np.` call then runs in NumPy."""


class DeviceError(RuntimeError):
    """A device is missing, has failed, or differs between operands."""

    __module__ = "tensorcore"
