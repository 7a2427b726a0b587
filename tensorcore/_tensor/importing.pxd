from tensorcore._core.dtypes cimport NO_DTYPE, DType
from tensorcore._core.numbers cimport python_type_of
from tensorcore._core.view cimport View


cdef View snapshot(View x)
cdef View import_data(str name, object data, DType dtype, bint may_copy)
cdef View as_view_beside(str name, object data, View partner, DType dtype)
cdef tuple as_operands(str name, tuple operands)
cdef bint is_known(object data) except -1


cdef inline View stable(View x):
    """A view that no resize can change, as the layers below need."""
    return snapshot(x) if x.is_dynamic else x


cdef inline View as_view(str name, object data):
    """Anything that users may pass for a tensor, shared where possible."""
    if isinstance(data, View):
        return stable(<View>data)
    return import_data(name, data, NO_DTYPE, True)


cdef inline bint is_operand(object data) noexcept:
    """Whether the planner takes it as it is."""
    if isinstance(data, View):
        return not (<View>data).is_dynamic
    return python_type_of(data) != NO_DTYPE
