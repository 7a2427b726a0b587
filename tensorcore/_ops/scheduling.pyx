"""Computes pending tensors, in as few passes as possible.

Any thread may come to need one. The GIL is released while a pass runs, so two threads may compute
the same node; the first to finish supplies the memory.
"""

from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_get_thread_ident
from libc.string cimport memcmp

from tensorcore._core.backend cimport Backend, backend_of
from tensorcore._core.layout cimport Layout
from tensorcore._core.storage cimport Storage
from tensorcore._ops.graph cimport (
    Node,
    abandon,
    is_abandoned,
    pending,
    survey,
)
from tensorcore._ops.passes cimport new_pass
from tensorcore._ops.stages cimport Stage, compute_in_stages, new_stage

from tensorcore._ops.passes import running

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject* value)

cdef enum:
    MOST_OUTPUTS = 8  # of one pass


cdef set other_streams(Pass plan, Backend backend):
    """The streams on which other threads deferred some of a pass, apart from the current one."""
    if backend.runs_long_programs:
        return None
    streams = {(<Node>node).session.streams[backend] for node in plan.nodes}
    return streams - {(<object>backend).stream_to_defer_on()}


cdef int run_stage(Stage stage) except -1:
    cdef Backend backend = <Backend>(<Storage>stage.targets[0]).device.backend
    stage.bind_outputs(False)
    stage.record("")
    others = other_streams(stage.plan, backend) or ()
    for stream in others:
        (<object>backend).order_streams(stream, (<object>backend).stream_to_defer_on())
    if stage.reducing is None:
        backend.map(&stage.program)
    else:
        backend.reduce(&stage.program, &stage.reducing.reduction)
    for stream in others:
        (<object>backend).order_streams((<object>backend).stream_to_defer_on(), stream)
    return stage.deliver()


cdef int compute(list wanted) except -1:
    """Give memory to storages of one shape and device, in one pass where possible."""
    cdef Stage stage
    while True:
        wanted = [storage for storage in wanted if (<Storage>storage).pending is not None]
        if not wanted:
            return 0
        if any([is_abandoned(storage) for storage in wanted]):
            raise MemoryError("fuse: this tensor has no values, since its fused call failed")
        stage = new_stage(wanted, None)
        if stage.is_complete:
            return run_stage(stage)
        if stage.plan.obstacle is not None:
            if not compute_in_stages(wanted):
                compute([stage.plan.obstacle.storage])
        elif len(wanted) > 1:
            compute(wanted[:len(wanted) // 2])
        else:
            compute([largest_input((<Storage>wanted[0]).pending)])


cdef Storage largest_input(Node node):
    """The pending input with the most behind it."""
    cdef Storage largest = None
    cdef Py_ssize_t most = 0
    for view in node.inputs:
        nodes = []
        survey((view,), nodes, [])
        if len(nodes) > most:
            largest, most = (<View>view).storage, len(nodes)
    return largest


cdef bint is_held(size_t address) noexcept:
    """Whether anything but other nodes refers to a pending storage."""
    cdef Py_ssize_t n_references = Py_REFCNT(<PyObject*>address)
    return n_references > (<Node>(<Storage><void*>address).pending).n_readers


cdef bint lie_alike(Node first, Node second) noexcept:
    cdef Layout a = first.layout, b = second.layout
    return a.has_shape(b.ndim, b.shape) and (
        memcmp(a.strides, b.strides, a.ndim * sizeof(Py_ssize_t)) == 0
    )


cdef list next_group(Session session):
    """Held storages that one pass can fill, oldest first: the newest and those laid out like it."""
    cdef list group = []
    cdef Storage storage, newest = None
    for address in reversed(pending):
        if is_held(address) and len(group) < MOST_OUTPUTS:
            storage = <Storage><void*><size_t>address
            if is_abandoned(storage):
                continue
            if session is not None and (<Node>storage.pending).session is not session:
                continue
            newest = storage if newest is None else newest
            if storage.device is newest.device and lie_alike(storage.pending, newest.pending):
                group.insert(0, storage)
    return group


cdef int compute_held(Session session) except -1:
    """Leave nothing pending, of one session or of all. Nodes that only others read just vanish."""
    while True:
        group = next_group(session)
        if not group:
            return 0
        compute(group)


cdef int finish(Session session) except -1:
    """As compute_held, but leaves nothing pending if it fails.

    A value that gets no memory does not stop the others. Anything else, such as Ctrl-C, does.
    """
    cdef Storage storage
    failure = None
    try:
        return compute_held(session)
    except MemoryError:
        pass
    except BaseException as error:
        failure = error
    while group := next_group(session):
        storage = group[0]
        if failure is None or isinstance(failure, MemoryError):
            try:
                compute([storage])
            except BaseException as error:
                failure = error
        if storage.pending is not None:
            abandon(storage)
    if failure is not None:
        raise failure
    return 0


cdef Pass pass_ending_in(str name, Program* program, View x):
    """Make the program's one output the values of x; or compute x, and return None."""
    cdef Pass plan
    while x.storage.pending is not None:
        plan = new_pass(program, x, 1)
        if plan.add_output(x, False) and not other_streams(plan, backend_of(x)):
            running[<size_t><void*>plan] = PyThread_get_thread_ident(), plan.inputs
            plan.record(f", then {name}")
            return plan
        compute([x.storage if plan.obstacle is None else plan.obstacle.storage])
    return None
