"""Evenly spaced values, computed by an element-wise loop from one short table of integers."""

from tensorcore._core.backend cimport backend_of
from tensorcore._core.dtypes cimport INT64
from tensorcore._core.layout cimport Layout, dense_layout
from tensorcore._core.limits cimport MAX_ARITY
from tensorcore._core.ndarrays cimport view_of_ndarray
from tensorcore._core.ops cimport Loop, Op, find_op
from tensorcore._core.view cimport new_view
from tensorcore._ops.copying cimport to_backend
from tensorcore._ops.launch cimport fill_new
from tensorcore._ops.results cimport new_tensor, scalar_of

import numpy as np

from tensorcore._core import dtype_table

cdef enum:
    ROW = 2048

cdef Op PROGRESSION = find_op("progression")
cdef list columns_by_dtype = [None] * len(dtype_table.DTYPES)


cdef View columns(Backend backend, DType dtype):
    """0, 1, ..., ROW - 1."""
    if columns_by_dtype[dtype] is None:
        numbers = np.arange(ROW, dtype=dtype_table.DTYPES[dtype].name)
        columns_by_dtype[dtype] = view_of_ndarray(numbers)
    return to_backend(columns_by_dtype[dtype], backend)


cdef inline View part(View x, Py_ssize_t offset, int ndim, Py_ssize_t rows, Py_ssize_t width):
    cdef Py_ssize_t[2] shape = [rows, width]
    cdef Layout layout = dense_layout(ndim, shape)
    layout.offset = offset
    return new_view(x.storage, layout.seal(), x.dtype, False)


cdef View progression(
    str name, Backend backend, Py_ssize_t count, View first, View step, DType dtype
):
    """i * step + first for each i below `count`, computed in the 32- or 64-bit dtype of `step`."""
    cdef DType[MAX_ARITY] dtypes = [step.dtype, step.dtype, step.dtype, step.dtype]
    cdef const Loop* loop = PROGRESSION.resolve(dtypes)
    cdef View out = new_tensor(backend, dense_layout(1, &count), dtype)
    cdef View table = columns(backend_of(out), step.dtype), starts
    cdef Py_ssize_t rows = count // ROW, rest = count % ROW
    if rows:
        starts = progression(
            name, backend, rows, scalar_of(name, 0, INT64), scalar_of(name, ROW, INT64), step.dtype
        )
        fill_new(
            name,
            loop,
            part(out, 0, 2, rows, ROW),
            (part(starts, 0, 2, rows, 1), table, step, first),
        )
    fill_new(
        name,
        loop,
        part(out, rows * ROW, 1, rest, 0) if rows else out,
        (scalar_of(name, rows * ROW, step.dtype), part(table, 0, 1, rest, 0), step, first),
    )
    return out
