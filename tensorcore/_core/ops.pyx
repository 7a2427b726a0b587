"""The op table in C form, with each choice of loop remembered."""

cimport cython
from cpython.mem cimport PyMem_Malloc

from tensorcore._core import dtype_table, op_table

cdef tuple OPERAND_TYPES = dtype_table.DTYPES + dtype_table.WEAK
cdef dict loop_numbers = {(loop.op.name, loop.inputs): n for n, loop in enumerate(op_table.LOOPS)}
cdef Loop* loops = <Loop*>PyMem_Malloc(len(loop_numbers) * sizeof(Loop))
if loops == NULL:
    raise MemoryError()


cdef Loop* find_loop(row) except NULL:
    """Fill in a loop when it is first needed, which keeps the import short."""
    cdef int number = loop_numbers[row.op.name, row.inputs]
    cdef Loop* loop = &loops[number]
    loop.number = number
    loop.arity = len(row.inputs)
    for position in range(loop.arity):
        loop.inputs[position] = row.inputs[position].code
    loop.result = row.result.code
    loop.cost = row.cost
    widened = row.widened
    loop.widened = loop if widened == row else find_loop(widened)
    return loop


@cython.final
cdef class Op:
    """An element-wise operation."""

    def __cinit__(self, row):
        self.row = row
        self.name = row.name
        self.arity = row.arity
        self.signals = row.signals
        self.compares = row.compares
        self.divides = row.name in op_table.INTEGER_DIVISIONS
        self.checks_values = self.divides or row.name == "pow"

    cdef const Loop* look_up(self, const DType* dtypes) except NULL:
        cdef DType first = dtypes[0], second = dtypes[self.arity > 1]
        cdef const Loop* loop = find_loop(op_table.resolve(
            self.row, tuple([OPERAND_TYPES[dtypes[k]] for k in range(self.arity)])
        ))
        self.resolved[first][second] = loop
        self.third_operand[first][second] = dtypes[2] if self.arity == 3 else 0
        return loop


BY_NAME = {row.name: Op(row) for row in op_table.OPS}


cdef Op find_op(str name):
    return BY_NAME[name]


for dtype in dtype_table.DTYPES:
    COPY_LOOPS[<int>dtype.code] = find_loop(op_table.Loop(find_op("copy").row, (dtype,), dtype))
