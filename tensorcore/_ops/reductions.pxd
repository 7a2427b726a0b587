from tensorcore._core.axes cimport AxisSet
from tensorcore._core.dtypes cimport DType
from tensorcore._core.layout cimport Layout
from tensorcore._core.ops cimport Loop
from tensorcore._core.program cimport ReductionKind
from tensorcore._core.view cimport View


cdef struct Request:
    ReductionKind kind
    AxisSet axes
    bint keepdims
    DType dtype  # of the result; NO_DTYPE for NumPy's default
    double divisor  # for MEAN, VARIANCE and DEVIATION


cdef Py_ssize_t reduced_count(Layout layout, AxisSet axes) noexcept
cdef DType default_result_dtype(ReductionKind kind, DType dtype) noexcept
cdef View reduce(str name, Request request, View x)
cdef View reduce_mapped(str name, Request request, const Loop* loop, tuple inputs)
