"""Moves elements in row-major order between tensors and buffers, on any two devices."""

from tensorcore._core.backend cimport Backend, backend_of
from tensorcore._core.dtypes cimport dtype_name
from tensorcore._core.layout cimport dense_layout
from tensorcore._core.view cimport INLINE, WRITE, View, acquire, on_host
from tensorcore._ops.copying cimport assign, convert, to_host
from tensorcore._ops.results cimport new_tensor
from tensorcore._ops.views cimport reshape
from tensorcore._tensor.destinations cimport deliver, direct_target
from tensorcore._tensor.importing cimport as_view, import_data, stable

from tensorcore._cpu.allocators import use_allocator

cdef object library_memory = use_allocator(None)


cdef int check_match(str name, View target, View source) except -1:
    if target.dtype != source.dtype:
        raise TypeError(
            f"{name}: the source has dtype {dtype_name(source.dtype)} and the destination "
            f"{dtype_name(target.dtype)}; convert with astype(), or reinterpret with view()"
        )
    if target.layout.size != source.layout.size:
        raise ValueError(
            f"{name}: the source has {source.layout.size} elements and the destination "
            f"{target.layout.size}"
        )
    return 0


cdef View shaped_like(View x, View model):
    if x.layout.has_shape(model.layout.ndim, model.layout.shape):
        return x
    with library_memory:
        return reshape(x, model.layout.ndim, model.layout.shape, "C", None)


cdef int copy_within_device(str name, View target, View source) except -1:
    if source.storage is INLINE:
        return assign(name, target, source)
    if target.layout.is_c_contiguous:  # then reshaping it never copies
        return assign(name, shaped_like(target, source), source)
    return assign(name, target, shaped_like(source, target))


cdef object move(str name, View target, View source, bint blocking):
    acquire(name, target, WRITE)
    check_match(name, target, source)
    cdef Backend backend = backend_of(target), carrier
    cdef View staged
    if source.storage is not INLINE and backend_of(source) is not backend and source.layout.size:
        carrier = backend if on_host(source) else backend_of(source)
        with library_memory:
            if not source.layout.is_c_contiguous:
                source = convert(name, source, source.dtype, "C")
            if target.layout.is_c_contiguous:
                return carrier.transfer(target, source, blocking)
            staged = new_tensor(
                backend, dense_layout(target.layout.ndim, target.layout.shape), target.dtype
            )
        # A GPU spreads the elements out in its own order of work; the host must wait for them.
        carrier.transfer(staged, source, blocking or on_host(target))
        source = staged
    if source.layout.size:
        copy_within_device(name, target, source)
    if not blocking:
        return backend.record_event()
    if not on_host(target):
        backend.record_event().wait()


def copy_from(View self not None, src, *, blocking=True):
    """Take all elements, in row-major order, from a buffer or tensor of this dtype and size.

    With `blocking=False`, return an event with `done` and `wait()`; leave `src` unchanged until
    it is done.
    """
    cdef View target = stable(self)
    acquire("copy_from", target, WRITE)
    with library_memory:
        source = import_data("copy_from", src, target.dtype, True)
    return move("copy_from", target, source, blocking)


def copy_to(View self not None, dst, *, blocking=True):
    """Put all elements, in row-major order, into a buffer or tensor of this dtype and size.

    With `blocking=False`, return an event with `done` and `wait()`; read `dst` once it is done.
    """
    cdef View source = stable(self)
    cdef View target = stable(dst) if isinstance(dst, View) else direct_target("copy_to", dst)
    if target is not None:
        return move("copy_to", target, source, blocking)
    target = as_view("copy_to", dst)  # a copy of memory that no layout describes
    event = move("copy_to", target, to_host(source), blocking)
    deliver("copy_to", target, dst, "no")
    return event
