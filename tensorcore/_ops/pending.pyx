"""Decides what a fused call defers, and what must be computed before memory is read or written.

A pass that keeps no result cannot be repeated by another thread, so whoever would write to its
inputs waits for it.
"""

from cpython.pythread cimport PyThread_get_thread_ident

from tensorcore._core cimport view as views
from tensorcore._core.device cimport HOST
from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport set_strides, simplify
from tensorcore._core.limits cimport mul_overflows
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.program cimport Program
from tensorcore._core.storage cimport Storage
from tensorcore._core.view cimport INLINE, READ, SHARE, WRITE, Access, acquire, on_host
from tensorcore._cpu.slabs cimport suits_slabs
from tensorcore._ops.graph cimport (
    Session,
    add_node,
    current_session,
    exposed,
    is_abandoned,
    is_reduction,
    node_of,
    newest_session,
    pending,
    survey,
)
from tensorcore._ops.launch cimport bind, common_backend, may_share_memory, write_into
from tensorcore._ops.results cimport layout_like
from tensorcore._ops.scheduling cimport compute, compute_held, pass_ending_in

import time

from tensorcore._ops.passes import running

cdef enum:
    # Behind one pending tensor, which keeps those tensors' memory alive.
    MOST_NODES = 56
    MOST_TENSORS = 12
    MOST_PENDING = 256
    MOST_REDUCTIONS = 4  # each is small, but keeps large inputs alive
    MOST_RANGES = 64
    SMALLEST_ON_DEVICE = 4096  # elements that are worth compiling a kernel for

smallest_deferred = 32768


def defer_from(Py_ssize_t size):
    """For tests: defer host results from this size on, even where that does not pay."""
    global smallest_deferred
    smallest_deferred = max(size, 2)  # a node needs an axis to walk along


cdef inline bint meets(Storage storage, size_t low, size_t high) noexcept:
    return <size_t>storage.data < high and low < <size_t>storage.data + storage.nbytes


cdef bint may_change_unseen(Storage storage, Session session) except -1:
    """Whether an array or an export that this call has touched can write to the memory."""
    if storage.pending is not None or storage is INLINE or storage.is_constant:
        return False
    if storage.is_borrowed and storage.era >= session.era:
        return True
    for low, high in exposed:
        if meets(storage, low, high):
            return True
    return False


cdef bint note_stream(Session session, Backend backend) except -1:
    """False if the device cannot take deferred work from this session."""
    stream = (<object>backend).stream_to_defer_on() if session.may_compile else None
    if stream is None:
        return False
    if session.streams is None:
        session.streams = {}
    session.streams[backend] = stream
    return True


cdef bint follows_reduction(Layout layout, tuple inputs) noexcept:
    """Whether a small result belongs to a pending reduction, which computing it would force."""
    for view in inputs:
        node = node_of(<View>view)
        if node is not None and 0 < node.layout.size <= layout.size:
            return True
    return False


cdef View defer(Backend backend, const Loop* loop, Layout layout, tuple inputs):
    """The loop's result in this layout, to be computed later; or None if now is the time."""
    cdef Py_ssize_t nbytes
    cdef Py_ssize_t smallest = smallest_deferred if backend.device is HOST else SMALLEST_ON_DEVICE
    cdef Session session = current_session()
    if (
        session is None
        or (layout.size < smallest and not follows_reduction(layout, inputs))
        or not (backend.runs_long_programs or note_stream(session, backend))
        or mul_overflows(layout.size, itemsize_of(loop.result), &nbytes)
    ):
        return None
    cdef Node node = Node.__new__(Node)
    node.loop, node.layout, node.dtype, node.session = loop, layout, loop.result, session
    node.space.ndim, node.space.n_operands = layout.ndim, 1 + loop.arity
    for axis in range(layout.ndim):
        node.space.shape[axis] = layout.shape[axis]
    set_strides(&node.space, 0, layout)
    for position in range(loop.arity):
        set_strides(&node.space, 1 + position, (<View>inputs[position]).layout)
    simplify(&node.space)
    return defer_node(node, backend, inputs)


cdef Node start_reduction(View x, Layout layout, DType dtype):
    """The node for a reduction that is worth deferring, or None. The caller completes it."""
    cdef Py_ssize_t nbytes
    cdef Session session = current_session()
    if (
        session is None
        or not (session.may_compile and on_host(x))
        or not suits_slabs(layout.size, x.layout.size * <double>itemsize_of(x.dtype))
        or mul_overflows(layout.size, itemsize_of(dtype), &nbytes)
    ):
        return None
    cdef list earlier = []
    for address in pending:
        storage = <Storage><void*><size_t>address
        if is_reduction(storage) and not is_abandoned(storage):
            earlier.append(storage)
    if len(earlier) >= MOST_REDUCTIONS:
        compute(earlier[:1])
    cdef Node node = Node.__new__(Node)
    node.layout, node.dtype, node.session = layout, dtype, session
    return node


cdef View defer_node(Node node, Backend backend, tuple inputs):
    if len(pending) >= MOST_PENDING:
        compute_held(None)
    cdef View result = add_node(node, inputs, backend.device)
    cdef list nodes = [], tensors = []
    cdef bint must_compute = False
    survey(inputs, nodes, tensors)
    for view in inputs:
        must_compute |= may_change_unseen((<View>view).storage, node.session)
    if must_compute or len(nodes) >= MOST_NODES or len(tensors) > MOST_TENSORS:
        compute([result.storage])
    return result


cdef bint write_fused(str name, const Loop* loop, View out, tuple inputs) except -1:
    """As launch.write_into, in one pass with pending inputs; False if that gains nothing."""
    cdef Program program
    cdef bint has_pending = False
    cdef char* data = acquire(name, out, WRITE)  # what stays pending now does not read `out`
    cdef Backend backend = common_backend(name, inputs, out)
    for view in inputs:
        if (<View>view).layout.broadcast(out.layout.ndim, out.layout.shape) is None:
            return False
        if node_of(<View>view) is not None:
            has_pending = True
        elif view is not out and may_share_memory(out, view):
            return False
    values = defer(backend, loop, layout_like(out.layout, "K"), inputs) if has_pending else None
    if values is None:
        return False
    plan = pass_ending_in(name, &program, values)
    if plan is None:
        write_into(name, COPY_LOOPS[out.dtype], out, (values,))
    else:
        bind(&program.operands[0], out, data)
        set_strides(&program.space, 0, out.layout)
        backend.map(&program)
    return True


cdef bint reads(Node node, size_t low, size_t high) noexcept:
    for view in node.inputs:
        if node_of(<View>view) is None and meets((<View>view).storage, low, high):
            return True
    return False


cdef bint has_readers(size_t low, size_t high) noexcept:
    for address in pending:
        if reads(<Node>(<Storage><void*><size_t>address).pending, low, high):
            return True
    return False


cdef int wait_for_running_readers(size_t low, size_t high) except -1:
    for address, entry in list(running.items()):
        thread, inputs = entry
        if thread != PyThread_get_thread_ident():
            if any([meets((<View>view).storage, low, high) for view in inputs]):
                while running.get(address) is entry:
                    time.sleep(1e-4)
    return 0


cdef int note_export(size_t low, size_t high) except -1:
    if len(exposed) == MOST_RANGES:
        exposed[:] = [(min(exposed)[0], max([end for _, end in exposed]))]
    if (low, high) not in exposed:
        exposed.append((low, high))
    return 0


cdef int settle(View view, Access access) except -1:
    """What acquire() does while anything is fused. Storages may share memory, hence addresses."""
    cdef Storage storage = view.storage
    if storage.pending is not None:
        compute([storage])
    if access == READ or view.read_only:
        return 0
    cdef size_t low = <size_t>storage.data, high = low + storage.nbytes
    if access == SHARE and newest_session is not None:
        note_export(low, high)
    if has_readers(low, high):
        compute_held(None)
    if running:
        wait_for_running_readers(low, high)
    return 0


views.settle = settle
