"""A deferred operation. Nodes form a graph through the storages of their inputs."""

cimport cython


@cython.final
@cython.no_gc
cdef class Node:
    def __dealloc__(self):
        for view in self.inputs or ():
            node = node_of(<View>view)
            if node is not None:
                node.n_readers -= 1
