"""The kernels that were instantiated from one functor, each loaded on first use."""

cimport cython

from tensorcore._core.dtypes cimport itemsize_of

cdef tuple FORM_NAMES = ("packed", "strided", "tiled", "columns", "short", "merger")


@cython.final
cdef class Functor:
    """`dtypes` are the codes of its Signature; `load(form)` returns a kernel's handle."""

    def __cinit__(self, load, forms, list dtypes, int n_outputs=1, int variant=0):
        self.load = load
        self.n_outputs = n_outputs
        self.n_operands = len(dtypes)
        for k in range(self.n_operands):
            self.dtypes[k] = dtypes[k]
        for form in forms:
            self.has[<int>FORM_NAMES.index(form)] = True
        self.variant = variant

    cdef Py_ssize_t widest(self, int first) noexcept:
        cdef Py_ssize_t greatest = 1
        for k in range(first, self.n_operands):
            greatest = max(greatest, itemsize_of(self.dtypes[k]))
        return greatest

    cdef Handle kernel(self, Form form) except NULL:
        if self.kernels[<int>form] == NULL:
            self.kernels[<int>form] = <Handle><size_t>self.load(FORM_NAMES[<int>form])
        return self.kernels[<int>form]


cdef Functor shipped_functor(Context context, str module, dict names, list dtypes, int variant):
    """`names` has the kernel of each form."""
    return Functor(
        lambda form: <size_t>context.kernel(module, names[form]), names, dtypes, 1, variant
    )
