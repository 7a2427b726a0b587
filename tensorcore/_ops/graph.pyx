"""Deferred operations. Nodes form a graph through the storages of their inputs.

A deferred result is an ordinary tensor whose storage has a Node and no memory yet. The GIL guards
everything here.
"""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from tensorcore._core cimport view as views
from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.storage cimport new_storage
from tensorcore._core.view cimport INLINE, new_view
from tensorcore._cpu.allocators cimport current_allocator

newest_session, pending, exposed = None, {}, []


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Session:
    pass


@cython.final
@cython.no_gc
cdef class Node:
    def __dealloc__(self):
        for view in self.inputs or ():
            node = node_of(<View>view)
            if node is not None:
                node.n_readers -= 1


cdef Session current_session():
    cdef Session session = newest_session
    while session is not None and session.thread != PyThread_get_thread_ident():
        session = session.older
    return session


cdef void add_session(Session session) noexcept:
    global newest_session
    session.older, newest_session = newest_session, session
    update_watch()


cdef void remove_session(Session session) noexcept:
    global newest_session
    cdef Session newer = newest_session
    if newer is session:
        newest_session = session.older
    else:
        while newer.older is not session:
            newer = newer.older
        newer.older = session.older
    session.older = None
    if exposed and newest_session is None:
        exposed.clear()
    update_watch()


cdef list all_sessions():
    cdef Session session = newest_session
    cdef list found = []
    while session is not None:
        found.append(session)
        session = session.older
    return found


cdef inline void update_watch() noexcept:
    views.is_fusing = newest_session is not None or len(pending) > 0


cdef void forget(void* storage) noexcept:
    del pending[<size_t>storage]
    update_watch()


cdef View add_node(Node node, tuple inputs, object device):
    """The pending result of a node that lacks only its inputs."""
    cdef View view
    node.inputs = tuple([
        view if view.storage is INLINE else new_view(view.storage, view.layout, view.dtype, True)
        for view in inputs
    ])
    for view in inputs:
        source = node_of(view)
        if source is not None:
            source.n_readers += 1
    cdef Storage storage = new_storage(device, NULL, node.layout.size * itemsize_of(node.dtype))
    storage.pending = node
    pending[<size_t><void*>storage] = None
    storage.release = forget
    storage.allocator = current_allocator()
    view = new_view(storage, node.layout, node.dtype, False)
    view.owns_data = True
    return view


cdef void take_memory(Storage storage, Storage donor) noexcept:
    if storage.pending is not None:
        forget(<void*>storage)
        storage.data, storage.release, storage.tag = donor.data, donor.release, donor.tag
        storage.owner, storage.allocator = donor.owner, donor.allocator
        donor.release = NULL
        storage.pending = None


cdef int abandon(Storage storage) except -1:
    """Cut a value off from its inputs, which may change from now on. Using it is an error."""
    cdef Node node = <Node>storage.pending, stub = Node.__new__(Node)
    stub.loop, stub.layout, stub.dtype, stub.inputs = node.loop, node.layout, node.dtype, ()
    storage.pending = stub
    return 0


cdef View whole(Storage storage):
    cdef Node node = <Node>storage.pending
    return new_view(storage, node.layout, node.dtype, True)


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
