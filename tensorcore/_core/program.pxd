# What the planner hands to a back end. By then shapes and dtypes are settled, the space is not
# empty, and an output overlaps an input only by coinciding with it element for element.

from cpython.object cimport PyObject

from tensorcore._core.dtypes cimport DType
from tensorcore._core.iteration cimport Space
from tensorcore._core.limits cimport MAX_ARITY, MAX_OPERANDS, MAX_STEPS
from tensorcore._core.ops cimport Loop

# Values are numbered: an input by its operand number, the result of step s by FIRST_STEP + s.
cdef enum:
    FIRST_STEP = MAX_OPERANDS


cdef struct Operand:
    char* data  # the first element
    DType dtype
    # The Storage, borrowed. NULL for a host scalar, which every back end takes by value: `data`
    # is then host memory, valid until the verb returns, and all strides are 0.
    PyObject* storage
    int value  # of an output: what it receives, converted to `dtype`


# Converts its arguments to the loop's input dtypes and applies the loop. A half-precision loop
# is its `widened` loop, rounded once. So one step is a whole eager operation, casts included.
cdef struct Step:
    const Loop* loop
    int[MAX_ARITY] args


# Operands are the outputs, then the inputs; `space` has their strides, in elements. A back end
# may rearrange `space` in place, for example with iteration.simplify().
cdef struct Program:
    int n_outputs
    int n_inputs
    int n_steps
    Operand[MAX_OPERANDS] operands
    Step[MAX_STEPS] steps
    Space space


cdef enum ReductionKind:
    SUM
    PRODUCT
    MEAN
    MINIMUM
    MAXIMUM
    ARGMIN
    ARGMAX
    ANY
    ALL
    VARIANCE
    DEVIATION  # the square root of VARIANCE
    NORM  # Euclidean
    N_REDUCTION_KINDS


# Reduces the value of a program's only output along the axes where that output's stride is 0.
# reduction_table.py lists the dtypes that each kind takes, and what it accumulates in.
#
# For ARGMIN and ARGMAX the space has one operand more, after the inputs, with no memory: its
# offset at an element is that element's index. The lowest index wins a tie, and NaN beats all.
cdef struct Reduction:
    ReductionKind kind
    DType dtype  # the value is converted to this first
    double divisor  # for MEAN, VARIANCE and DEVIATION
