"""Defers element-wise operations during a fused call, and computes them when they are needed.

A deferred result is an ordinary tensor whose storage has a Node and no memory yet. Any thread may
come to need it. The GIL guards everything here, but is released while a pass runs, so two threads
may compute the same node; the first to finish supplies the memory. A pass that keeps no result
has no such stand-in, so whoever would write to its inputs waits for it.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_get_thread_ident
from libc.string cimport memcmp

from tensorcore._core cimport storage as storages, view as views
from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport set_strides, simplify
from tensorcore._core.limits cimport mul_overflows
from tensorcore._core.ops cimport COPY_LOOPS
from tensorcore._core.storage cimport Storage, new_storage
from tensorcore._core.view cimport INLINE, READ, SHARE, WRITE, Access, acquire, new_view
from tensorcore._cpu.allocators cimport current_allocator
from tensorcore._ops.graph cimport Node, node_of
from tensorcore._ops.launch cimport bind, common_backend, may_share_memory, write_into
from tensorcore._ops.passes cimport new_pass
from tensorcore._ops.results cimport layout_like

import os
import time
import types

from tensorcore._core import deferred
from tensorcore._cpu.allocators import use_allocator
from tensorcore._ops.passes import running

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject* value)

cdef enum:
    # Behind one pending tensor, which keeps those tensors' memory alive.
    MOST_NODES = 56
    MOST_TENSORS = 12
    MOST_OUTPUTS = 8  # of one pass
    MOST_PENDING = 256
    MOST_RANGES = 64

cdef list sessions = []
cdef dict pending = {}  # its keys are the addresses of the pending storages, oldest first
cdef list exposed = []  # the address ranges that were exported writable while any session ran


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Session:
    """The outermost fused call of one thread."""

    cdef long thread
    cdef size_t era
    cdef list log  # of passes, if someone asked for it
    cdef bint may_compile  # only a user's call may; the library's own never wait for a compiler
    cdef dict streams  # by back end: where its pending work belongs. A change of stream flushes it


cdef inline Session current_session():
    cdef long thread = PyThread_get_thread_ident()
    for session in sessions:
        if (<Session>session).thread == thread:
            return <Session>session
    return None


cdef inline void update_watch() noexcept:
    views.is_fusing = len(sessions) > 0 or len(pending) > 0


cdef void forget(void* storage) noexcept:
    del pending[<size_t>storage]
    update_watch()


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


cdef int survey(tuple inputs, list nodes, list tensors) except -1:
    """List the nodes and the storages that computing these views would take."""
    for view in inputs:
        node = node_of(<View>view)
        if node is not None:
            if node not in nodes:
                nodes.append(node)
                survey(node.inputs, nodes, tensors)
        elif (<View>view).storage is not INLINE and (<View>view).storage not in tensors:
            tensors.append((<View>view).storage)
    return 0


cdef Node new_node(const Loop* loop, Layout layout, tuple inputs, Session session):
    cdef Node node = Node.__new__(Node)
    cdef View view
    node.loop, node.layout, node.session = loop, layout, session
    node.space.ndim, node.space.n_operands = layout.ndim, 1 + loop.arity
    for axis in range(layout.ndim):
        node.space.shape[axis] = layout.shape[axis]
    set_strides(&node.space, 0, layout)
    for position in range(loop.arity):
        set_strides(&node.space, 1 + position, (<View>inputs[position]).layout)
    simplify(&node.space)
    node.inputs = tuple([
        view if view.storage is INLINE else new_view(view.storage, view.layout, view.dtype, True)
        for view in inputs
    ])
    for view in inputs:
        source = node_of(view)
        if source is not None:
            source.n_readers += 1
    return node


cdef bint note_stream(Session session, Backend backend) except -1:
    """False if the device cannot take deferred work from this session."""
    stream = (<object>backend).stream_to_defer_on() if session.may_compile else None
    if stream is None:
        return False
    if session.streams is None:
        session.streams = {}
    session.streams[backend] = stream
    return True


cdef set other_streams(Pass plan, Backend backend):
    """The streams on which other threads deferred some of a pass, apart from the current one."""
    if backend.runs_long_programs:
        return None
    streams = {(<Session>(<Node>node).session).streams[backend] for node in plan.nodes}
    return streams - {(<object>backend).stream_to_defer_on()}


cdef View defer(Backend backend, const Loop* loop, Layout layout, tuple inputs):
    """The loop's result in this layout, to be computed later; or None if now is the time."""
    cdef Py_ssize_t nbytes
    cdef Session session = current_session()
    if (
        session is None
        or layout.size < SMALLEST_DEFERRED
        or not (backend.runs_long_programs or note_stream(session, backend))
        or mul_overflows(layout.size, itemsize_of(loop.result), &nbytes)
    ):
        return None
    if len(pending) >= MOST_PENDING:
        compute_held(None)
    cdef Storage storage = new_storage(backend.device, NULL, nbytes)
    storage.pending = new_node(loop, layout, inputs, session)
    pending[<size_t><void*>storage] = None
    storage.release = forget
    storage.allocator = current_allocator()
    cdef View result = new_view(storage, layout, loop.result, False)
    result.owns_data = True

    cdef list nodes = [], tensors = []
    cdef bint must_compute = False
    survey(inputs, nodes, tensors)
    for view in inputs:
        must_compute |= may_change_unseen((<View>view).storage, session)
    if must_compute or len(nodes) >= MOST_NODES or len(tensors) > MOST_TENSORS:
        compute([storage])
    return result


cdef inline bint is_abandoned(Storage storage) noexcept:
    return not (<Node>storage.pending).inputs


cdef int abandon(Storage storage) except -1:
    """Cut a value off from its inputs, which may change from now on. Using it is an error."""
    cdef Node node = <Node>storage.pending, stub = Node.__new__(Node)
    stub.loop, stub.layout, stub.inputs = node.loop, node.layout, ()
    storage.pending = stub
    return 0


cdef View whole(Storage storage):
    cdef Node node = <Node>storage.pending
    return new_view(storage, node.layout, node.loop.result, True)


cdef int begin_pass(Pass plan, str ending) except -1:
    cdef Session session = current_session()
    for node in plan.nodes:
        (<Node>node).n_passes += 1
    if session is not None and session.log is not None:
        session.log.append(plan.describe() + ending)
    return 0


cdef void take_memory(Storage storage, Storage donor) noexcept:
    if storage.pending is not None:
        forget(<void*>storage)
        storage.data, storage.release, storage.tag = donor.data, donor.release, donor.tag
        storage.owner, storage.allocator = donor.owner, donor.allocator
        donor.release = NULL
        storage.pending = None


cdef int run_pass(Pass plan, list outputs) except -1:
    cdef Backend backend = backend_of(outputs[0])
    cdef View output
    cdef list memories = []
    for number, output in enumerate(outputs):
        with use_allocator(output.storage.allocator):  # the one in use when it was deferred
            memory = backend.allocate(output.storage.nbytes)
        memories.append(memory)
        target = new_view(memory, output.layout, output.dtype, False)
        bind(&plan.program.operands[number], target, memory.data)
        set_strides(&plan.program.space, number, output.layout)
    begin_pass(plan, "")
    others = other_streams(plan, backend) or ()
    for stream in others:
        (<object>backend).order_streams(stream, (<object>backend).stream_to_defer_on())
    backend.map(plan.program)
    for stream in others:
        (<object>backend).order_streams((<object>backend).stream_to_defer_on(), stream)
    for number, output in enumerate(outputs):
        take_memory(output.storage, memories[number])
    return 0


cdef int compute(list wanted) except -1:
    """Give memory to storages of one shape and device, in one pass where possible."""
    cdef Program program
    cdef Pass plan
    while True:
        wanted = [storage for storage in wanted if (<Storage>storage).pending is not None]
        if not wanted:
            return 0
        if any([is_abandoned(storage) for storage in wanted]):
            raise MemoryError("fuse: this tensor has no values, since its fused call failed")
        outputs = [whole(storage) for storage in wanted]
        plan = new_pass(&program, outputs[0], len(outputs))
        for output in outputs:
            if not plan.add_output(output, True):
                break
        else:
            return run_pass(plan, outputs)
        if plan.obstacle is not None:
            compute([plan.obstacle.storage])
        elif len(wanted) > 1:
            compute(wanted[:len(wanted) // 2])
        else:
            compute([largest_input(node_of(outputs[0]))])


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
            begin_pass(plan, f", then {name}")
            return plan
        compute([x.storage if plan.obstacle is None else plan.obstacle.storage])
    return None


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
    if access == SHARE and sessions:
        note_export(low, high)
    if has_readers(low, high):
        compute_held(None)
    if running:
        wait_for_running_readers(low, high)
    return 0


def forget_other_threads():
    """They do not exist in a forked child, whose new threads may get their identifiers."""
    running.clear()
    own = current_session()
    sessions[:] = [] if own is None else [own]
    update_watch()


def flush(bint all_threads):
    """Queue what has been deferred on streams; see _core/deferred.py."""
    cdef Session session, own = current_session()
    for session in list(sessions):
        if session.streams is None:
            continue
        if session is own:
            finish(session)
        elif all_threads:
            compute_held(session)


views.settle = settle
deferred.flush = flush
os.register_at_fork(after_in_child=forget_other_threads)


cdef object log_nested(Session session, function, tuple args, dict options, list log):
    """A call inside another gets its passes to itself only if nothing stays pending around it."""
    compute_held(session)
    outer_log, session.log = session.log, log
    try:
        result = function(*args, **options)
        compute_held(session)
        return result
    finally:
        session.log = outer_log
        if outer_log is not None:
            outer_log += log


cdef object run_session(function, tuple args, dict options, list log, bint may_compile):
    cdef Session session = current_session()
    if session is not None:
        if log is None:
            return function(*args, **options)
        return log_nested(session, function, args, options, log)
    session = Session.__new__(Session)
    storages.era += 1
    session.thread, session.era = PyThread_get_thread_ident(), storages.era
    session.log, session.may_compile = log, may_compile
    sessions.append(session)
    update_watch()
    try:
        return function(*args, **options) if options else function(*args)
    finally:
        try:
            if pending:
                finish(session)
        finally:
            if sessions[-1] is session:  # the usual case, and much quicker than a search
                sessions.pop()
            else:
                sessions.remove(session)
            if exposed and not sessions:
                exposed.clear()
            update_watch()


def run_fused(
    function, tuple args not None, dict options not None, list log=None, bint may_compile=False
):
    """Call a function with its operations deferred. `log` receives a line for each pass."""
    return run_session(function, args, options, log, may_compile)


@cython.final
@cython.binding(False)
cdef class FusedFunction:
    """What `fuse` returns. It is compiled, because a Python wrapper would outweigh small work."""

    cdef object function
    cdef dict __dict__
    cdef object __weakref__

    def __cinit__(self, function):
        self.function = function

    def __call__(self, *args, **options):
        return run_session(self.function, args, options, None, True)

    def __get__(self, instance, owner):
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self):
        """By name if it took the place of the function, as a decorator's result does."""
        import pkgutil  # slow to import

        name = getattr(self, "__qualname__", "<")
        if "<" not in name and pkgutil.resolve_name(f"{self.__module__}:{name}") is self:
            return name
        return FusedFunction, (self.function,)

    def __repr__(self):
        return f"<fused {self.function!r}>"
