"""What a device must be able to do, and how its back end is found."""

from tensorcore._core.device cimport HOST

from tensorcore._core.errors import DeviceError

cdef dict openers = {}
cdef dict backends = {}


class FinishedEvent:
    """Stands for work that was done before its call returned."""

    done = True

    def wait(self):
        pass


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

    cdef int gather(self, View out, View source, View indices, IndexedAxis axis) except -1:
        """out[p] = (&source[p])[indices[p] * axis.stride], at every place p.

        The three views have one shape (broadcast with stride 0) that is not empty, any strides,
        and memory on this device. `out` has the source's dtype and overlaps neither input.
        Indices are int64, and a negative one has `axis.length` added first. Where it is then
        outside [0, axis.length), nothing is read and out[p] may hold anything.

        Returns 1 if it saw that every index was in range, and 0 if not or if it did not look.
        """
        raise self.lacks("gather")

    cdef int scatter(
        self, View target, View values, View indices, IndexedAxis axis, Landing landing
    ) except -1:
        """(&target[p])[indices[p] * axis.stride] receives values[p], at every place p.

        Views and indices are as for gather; an index out of range is skipped. Two places reach
        the same element only along axes where the target's stride is 0.

        The host takes the places in row-major order, and adds any dtype. Other devices may take
        them in any order: they get REPLACE only where no element is reached twice, and ADD and
        KEEP_LARGER only for int64, where atomic operations give a repeatable result.
        """
        raise self.lacks("scatter")

    cdef int scan(self, View out, View source, Lanes lanes, ReductionKind kind) except -1:
        """out[o, k, i] = the SUM, PRODUCT, MINIMUM or MAXIMUM of source[o, :k + 1, i].

        Both views hold `lanes`, which is not empty, from their first element on, whatever their
        own shapes. They are the same memory or lie apart. They have one dtype: int64, float32,
        float64, complex64 or complex128 (no complex SUM), or uint64 for MINIMUM and MAXIMUM.

        Float sums accumulate in float64, with errors that do not grow with the length, and start
        from -0.0. NaN wins a MINIMUM or MAXIMUM. The same call always gives the same bits.
        """
        raise self.lacks("cumulative operations")

    cdef int sort(
        self, View values, View order, View source, Py_ssize_t length, bint descending
    ) except -1:
        """Sort each run of `length` elements, stably: equal elements keep their order.

        `values` receives the elements, and `order` their int64 positions within the run. Exactly
        one of the two is None. The views have equal sizes above 0 and no gaps from their first
        element on; the result lies apart from the source. The dtype is any but
        complex. -0.0 equals 0.0, all non-zero booleans are equal, and NaNs are equal and come last
        in both directions.
        """
        raise self.lacks("sorting")

    cdef int random(self, View out, const Draw* draw) except -1:
        """Fill `out`, which is C-contiguous and not empty, as draw_block() in philox.hpp says.

        Its dtype is a real float for UNIFORM and NORMAL, and otherwise an integer or bool.
        """
        raise self.lacks("drawing random numbers")

    def lacks(self, verb):
        return DeviceError(f"{verb} is not available on {self.device}; use to_device('cpu') first")

    def stream_to_defer_on(self):
        """The current stream, if the device can compile long programs; else None.

        Such a back end also has `order_streams(earlier, later)`, and calls `deferred.flush`.
        """
        return None

    def record_event(self):
        """An event with `done` and `wait()` for all the work that this thread has asked for."""
        return FinishedEvent()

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
