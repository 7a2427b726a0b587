"""Parses the shapes, axes and orders that users write. Buffers have room for MAX_NDIM values."""

from cpython.number cimport PyNumber_AsSsize_t

from tensorcore._core.limits cimport MAX_NDIM, mul_overflows

from numpy.exceptions import AxisError


cdef tuple as_tuple(int count, const Py_ssize_t* values):
    return tuple([values[position] for position in range(count)])


cdef Py_ssize_t parse_length(str name, object value) except? -1:
    if type(value) is bool:
        raise TypeError(f"{name}: expected an integer, got {value!r}")
    try:
        return <Py_ssize_t>value if type(value) is int else PyNumber_AsSsize_t(value, OverflowError)
    except OverflowError:
        raise ValueError(f"{name}: {value} is too large") from None
    except TypeError:
        raise TypeError(f"{name}: expected an integer, got {value!r}") from None


cdef int parse_integers(str name, object spec, Py_ssize_t* values) except -1:
    """Read one integer or a sequence of them, and return how many."""
    cdef int count = 0
    if type(spec) is not tuple and (
        type(spec) is int or not hasattr(spec, "__iter__") or getattr(spec, "ndim", 1) == 0
    ):
        values[0] = parse_length(name, spec)
        return 1
    for value in spec:
        if count == MAX_NDIM:
            raise ValueError(f"{name}: a tensor has at most {<int>MAX_NDIM} axes")
        values[count] = parse_length(name, value)
        count += 1
    return count


cdef int parse_shape(str name, object spec, Py_ssize_t* shape) except -1:
    cdef int ndim = parse_integers(name, spec, shape)
    for axis in range(ndim):
        if shape[axis] < 0:
            raise ValueError(f"{name}: shape {as_tuple(ndim, shape)} has a negative length")
    return ndim


cdef int parse_new_shape(object spec, Py_ssize_t size, Py_ssize_t* shape) except -1:
    """Read a shape of `size` elements, in which one length may be -1."""
    cdef int ndim = parse_integers("reshape", spec, shape), unknown = -1
    cdef Py_ssize_t known = 1
    cdef bint fits = True
    for axis in range(ndim):
        if shape[axis] == -1 and unknown < 0:
            unknown = axis
        elif shape[axis] < 0 or mul_overflows(known, shape[axis], &known):
            fits = False
    if unknown >= 0 and fits and known > 0 and size % known == 0:
        shape[unknown] = size // known
    elif unknown >= 0 or not fits or known != size:
        raise ValueError(f"reshape: cannot give {size} elements the shape {as_tuple(ndim, shape)}")
    return ndim


cdef int wrap_axis(str name, Py_ssize_t axis, int ndim) except -1:
    if not -ndim <= axis < ndim:
        raise AxisError(axis, ndim, name)
    return axis + ndim if axis < 0 else axis


cdef int parse_axis(str name, object spec, int ndim) except -1:
    return wrap_axis(name, parse_length(name, spec), ndim)


cdef int parse_axis_list(str name, object spec, int ndim, int* axes) except -1:
    """Read distinct axes, and return how many."""
    cdef Py_ssize_t[MAX_NDIM] given
    cdef int count = parse_integers(name, spec, given)
    cdef AxisSet seen = 0
    for position in range(count):
        axes[position] = wrap_axis(name, given[position], ndim)
        if seen >> axes[position] & 1:
            raise ValueError(f"{name}: repeated axis in {as_tuple(count, given)}")
        seen |= 1ULL << axes[position]
    return count


cdef AxisSet parse_axis_set(str name, object spec, int ndim) except? 0xffffffffffffffff:
    """Read distinct axes, where None means all."""
    cdef int[MAX_NDIM] axes
    cdef AxisSet chosen = 0
    if spec is None:
        return (1ULL << ndim) - 1
    for position in range(parse_axis_list(name, spec, ndim, axes)):
        chosen |= 1ULL << axes[position]
    return chosen


cdef int parse_permutation(str name, object spec, int ndim, int* axes) except -1:
    """Read an order for all the axes, where None reverses them."""
    if spec is None:
        for axis in range(ndim):
            axes[axis] = ndim - 1 - axis
    elif parse_axis_list(name, spec, ndim, axes) != ndim:
        raise ValueError(f"{name}: axes {spec} do not match a tensor with {ndim} axes")
    return 0


cdef Py_UCS4 parse_order(str name, object spec, Py_UCS4 default, str allowed) except 0:
    cdef Py_UCS4 letter
    if spec is None:
        return default
    if type(spec) is str and len(<str>spec) == 1:
        letter = <Py_UCS4>(<unsigned int>(<Py_UCS4>(<str>spec)[0]) & ~32U)  # upper case
        if letter in allowed:
            return letter
    raise ValueError(f"{name}: order must be one of {', '.join(allowed)}, not {spec!r}")
