"""A parallel kernel of your own, over tensors of any layout."""

from cython.parallel cimport prange
from libc.math cimport fabs

from tensorcore cimport FLOAT64, READ, WRITE, Tensor, as_tensor, host_data

import tensorcore as tc


def manhattan(data):
    """The Manhattan distance between every two rows of a float64 matrix."""
    cdef Tensor points = as_tensor("manhattan", data)
    if points.layout.ndim != 2:
        raise ValueError(f"manhattan: expected a matrix, got shape {points.shape}")
    cdef Py_ssize_t n_rows = points.layout.shape[0], width = points.layout.shape[1]
    cdef Py_ssize_t down = points.layout.strides[0], across = points.layout.strides[1]
    cdef Tensor result = tc.empty((n_rows, n_rows))

    # Take the addresses with the GIL. They stay valid for as long as we hold the tensors.
    cdef const double* x = <double*>host_data("manhattan", points, FLOAT64, READ)
    cdef double* out = <double*>host_data("manhattan", result, FLOAT64, WRITE)
    cdef Py_ssize_t i, j, k
    cdef double total
    for i in prange(n_rows, nogil=True):
        for j in range(n_rows):
            total = 0
            for k in range(width):
                total = total + fabs(x[i * down + k * across] - x[j * down + k * across])
            out[i * n_rows + j] = total
    return result
