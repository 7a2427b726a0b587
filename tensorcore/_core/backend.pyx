"""What a device must be able to do, and how its back end is found."""

from tensorcore._core.device cimport HOST

from tensorcore._core.errors import DeviceError

cdef dict openers = {}
cdef dict backends = {}


cdef class Backend:
    """Executes planned work on one device. A verb that a device lacks raises DeviceError."""

    def __init__(self, Device device not None):
        self.device = device
        device.backend = self

    cdef Storage allocate(self, Py_ssize_t nbytes):
        """Uninitialised memory, aligned for any vector load; MemoryError if there is none."""
        raise self.lacks("allocation")

    cdef Storage allocate_zeroed(self, Py_ssize_t nbytes):
        raise self.lacks("allocation")

    cdef object transfer(self, View target, View source, bint blocking):
        """Copy bytes between this device and another, or the host.

        The views have equal dtypes and sizes, at least one element, and no gaps from their first
        element on. Unless `blocking`, return an event with `done` and `wait()` that keeps both
        alive until it is done.
        """
        raise self.lacks("transfer")

    cdef int map(self, Program* program) except -1:
        """Run the program at every element of its space."""
        raise self.lacks("element-wise operations")

    cdef int reduce(self, Program* program, const Reduction* reduction) except -1:
        raise self.lacks("reductions")

    cdef int matmul(self, View out, View left, View right) except -1:
        """out[..., m, n] = left[..., m, k] @ right[..., k, n].

        The batch axes are equal (broadcast with stride 0), nothing is empty, and `out` overlaps
        neither input. All three have one dtype, except that 8-bit integers of either sign may be
        multiplied into int32.
        """
        raise self.lacks("matmul")

    def lacks(self, verb):
        return DeviceError(f"{verb} is not available on {self.device}; use to_device('cpu') first")

    def memory_stats(self):
        """The bytes `in_use` by tensors and `cached` for reuse."""
        raise self.lacks("memory_stats")

    def empty_cache(self):
        raise self.lacks("empty_cache")


def register_device_type(str name, opener):
    """`opener(device)` makes the Backend of a device of this type, when it is first asked for."""
    openers[name] = opener


cdef Backend find_backend(object device):
    """The back end for a user's `device=` argument."""
    if device is None or device is HOST:
        return <Backend>HOST.backend
    device = Device(device)
    if device == HOST:
        return <Backend>HOST.backend
    if device not in backends:
        if device.type not in openers:
            raise DeviceError(f"this build of tensorcore has no back end for {device}")
        backends.setdefault(device, openers[device.type](device))
    return backends[device]


def open_backends():
    return [HOST.backend, *backends.values()]


def backend_for(device):
    return find_backend(device)
