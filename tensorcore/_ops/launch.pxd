from cpython.object cimport PyObject

from tensorcore._core.backend cimport Backend
from tensorcore._core.layout cimport Layout
from tensorcore._core.ops cimport Loop
from tensorcore._core.program cimport Operand, Program
from tensorcore._core.view cimport INLINE, View


cdef inline void bind(Operand* operand, View view, char* data) noexcept:
    operand.data, operand.dtype = data, view.dtype
    operand.storage = <PyObject*>NULL if view.storage is INLINE else <PyObject*>view.storage


cdef inline bint lie_alike(Layout layout, Layout model) noexcept:
    """Whether a layout has the shape and order of a contiguous model."""
    return layout is model or (
        (layout.is_c_contiguous if model.is_c_contiguous else layout.is_f_contiguous)
        and layout.has_shape(model.ndim, model.shape)
    )


cdef Backend common_backend(str name, tuple views, View out=*)
cdef bint may_share_memory(View first, View second) noexcept
cdef bint coincides(View out, View view) noexcept
cdef int bind_inputs(str name, Program* program, const Loop* loop, tuple inputs) except -1
cdef int spread_inputs(str name, Program* program, Layout layout, tuple inputs) except -1
cdef void turn_forwards(Program* program, int leader) noexcept
cdef int fill_new(str name, const Loop* loop, View out, tuple inputs) except -1
cdef int write_into(str name, const Loop* loop, View out, tuple inputs) except -1
