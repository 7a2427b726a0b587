"""Matrix products: by cuBLAS, by our tiled kernel, or as a reduction when the output is thin."""

from cpython.object cimport PyObject

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Space, simplify, size_of
from tensorcore._core.limits cimport MAX_NDIM, ceil_div
from tensorcore._core.program cimport SUM, Operand, Reduction
from tensorcore._cuda.arguments cimport MAX_AXES, MatmulArguments, set_divisor
from tensorcore._cuda.cublas cimport try_gemm
from tensorcore._cuda.driver cimport Handle
from tensorcore._cuda.functors cimport Functor
from tensorcore._cuda.memory cimport acquire_on
from tensorcore._cuda.reducing cimport fold_functor, launch_reduction

from tensorcore._cuda import catalog

cdef enum:
    THIN_OUTPUT = 64  # elements of one matrix, up to which a tile would be nearly empty
    NARROW = 4
    SMALL_PRODUCT = 1 << 18  # multiplications, up to which calling cuBLAS takes longer than they do
    FEW_TILES = 16
    DEEP = 4096
    MANY_TILES = 512  # small ones, from which on the large ones fill the GPU too

cdef dict kernels = {}


cdef class Kernels:
    """Those of one pair of dtypes on one GPU."""

    cdef object product
    cdef Functor fold
    cdef bint has_large_tiles
    cdef Handle[2] tiled

    def __cinit__(self, Queue queue, int left, int right):
        self.product = catalog.products()[left, right]
        self.fold = fold_functor(queue.context, self.product.fold, [left, left, right])
        self.has_large_tiles = 128 in self.product.tile_sides


cdef int launch_tiled(Queue queue, Kernels own, Operand* operands, Space* space) except -1:
    cdef MatmulArguments args
    cdef int n_batch = space.ndim - 3, side = 64
    cdef Py_ssize_t batch = 1, itemsize
    cdef Py_ssize_t* lengths = space.shape + n_batch
    args.m, args.n, args.k = lengths[0], lengths[1], lengths[2]
    args.ndim = n_batch + 2
    for axis in range(n_batch):
        batch *= space.shape[axis]
        set_divisor(args.shape[args.ndim - 1 - axis], space.shape[axis])
    for k in range(3):
        itemsize = itemsize_of(operands[k].dtype)
        args.operands[k].data = operands[k].data
        args.operands[k].dtype = operands[k].dtype
        args.operands[k].strides[0] = space.strides[k][n_batch + (2 if k == 1 else 1)] * itemsize
        args.operands[k].strides[1] = space.strides[k][n_batch + (2 if k == 2 else 0)] * itemsize
        for axis in range(n_batch):
            args.operands[k].strides[args.ndim - 1 - axis] = space.strides[k][axis] * itemsize
    cdef bint is_large = (
        own.has_large_tiles
        and min(args.m, args.n) > side
        and batch * ceil_div(args.m, side) * ceil_div(args.n, side) >= MANY_TILES
    )
    side <<= is_large
    set_divisor(args.shape[0], ceil_div(args.n, side))
    set_divisor(args.shape[1], ceil_div(args.m, side))
    if own.tiled[is_large] == NULL:
        own.tiled[is_large] = queue.context.kernel("matmul", f"matmul_{own.product.name}_{side}")
    return queue.launch(
        own.tiled[is_large], batch * args.shape[0].value * args.shape[1].value, 1, &args
    )


cdef void add_axis(
    Space* space, Py_ssize_t length, Py_ssize_t out, Py_ssize_t left, Py_ssize_t right
) noexcept:
    cdef int axis = space.ndim
    space.shape[axis] = length
    space.strides[0][axis], space.strides[1][axis], space.strides[2][axis] = out, left, right
    space.ndim += 1


cdef int run_matmul(Queue queue, View out, View left, View right) except -1:
    cdef Operand[3] operands
    cdef Space space
    cdef Reduction summing = Reduction(SUM, out.dtype, 1)
    cdef View view
    cdef int rows = out.layout.ndim - 2, columns = rows + 1, position = 0
    cdef Py_ssize_t m = out.layout.shape[rows], n = out.layout.shape[columns]
    cdef Py_ssize_t k = left.layout.shape[columns]
    cdef const Py_ssize_t* c = out.layout.strides
    cdef const Py_ssize_t* a = left.layout.strides
    cdef const Py_ssize_t* b = right.layout.strides
    for view in (out, left, right):
        operands[position].data = acquire_on(queue, "matmul", view)
        operands[position].dtype = view.dtype
        operands[position].storage = <PyObject*>view.storage
        position += 1

    space.ndim, space.n_operands = 0, 3
    for axis in range(rows):
        add_axis(&space, out.layout.shape[axis], c[axis], a[axis], b[axis])
    simplify(&space)
    # A stack of matrices times one matrix is one tall product.
    if space.ndim == 1 and space.strides[2][0] == 0 and m > 1:
        if space.strides[0][0] == m * c[rows] and space.strides[1][0] == m * a[rows]:
            m *= space.shape[0]
            space.shape[0] = 1
    cdef Py_ssize_t tiles = size_of(&space) * ceil_div(m, 64) * ceil_div(n, 64)
    if space.ndim + 3 > MAX_NDIM:
        raise ValueError(f"matmul: {space.ndim} separate batch axes are too many for a GPU")
    add_axis(&space, m, c[rows], a[rows], 0)
    add_axis(&space, n, c[columns], 0, b[columns])
    add_axis(&space, k, 0, a[columns], b[rows])

    key = (queue.context.ordinal << 8) + (left.dtype << 4) + right.dtype
    cdef Kernels own = kernels.get(key)
    if own is None:
        own = kernels[key] = Kernels(queue, left.dtype, right.dtype)
    cdef bint is_narrow = min(m, n) <= NARROW
    cdef bint is_thin = min(m, n) == 1 or m * n <= THIN_OUTPUT or (is_narrow and k <= NARROW)
    if not is_thin and space.ndim == 4 and size_of(&space) > SMALL_PRODUCT:
        if try_gemm(queue, operands, &space):
            return 0
    if is_thin or is_narrow or (tiles < FEW_TILES and k >= DEEP) or space.ndim - 1 > MAX_AXES:
        return launch_reduction(queue, own.fold, operands, &space, &summing)
    return launch_tiled(queue, own, operands, &space)
