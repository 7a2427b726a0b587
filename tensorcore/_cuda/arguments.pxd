# kernels/arguments.hpp, which explains the fields.

from tensorcore._core.draw cimport Draw
from tensorcore._core.dtypes cimport DType

cdef extern from "tensorcore/_cuda/kernels/arguments.hpp" namespace "tensorcore::gpu" nogil:
    enum:
        BLOCK_THREADS "tensorcore::gpu::block_threads"
        MAX_AXES "tensorcore::gpu::max_axes"
        PACK_BYTES "tensorcore::gpu::pack_bytes"
        SCATTERED "tensorcore::gpu::scattered"
        TILE_SHIFT "tensorcore::gpu::tile_shift"
        SIBLING_AXIS "tensorcore::gpu::sibling_axis"
        RUN_LENGTH "tensorcore::gpu::run_length"
        SORT_TILE "tensorcore::gpu::sort_tile"

    int packs_per_batch(int itemsize)
    int siblings(int itemsize)
    int column_batch(int itemsize)

    ctypedef struct Divisor32 "tensorcore::gpu::Divisor<tensorcore::u32>":
        unsigned value

    ctypedef struct Divisor64 "tensorcore::gpu::Divisor<tensorcore::u64>":
        size_t value

    ctypedef struct Operand32 "tensorcore::gpu::Operand<tensorcore::i32>":
        char* data
        DType dtype
        int* strides

    ctypedef struct Operand64 "tensorcore::gpu::Operand<tensorcore::i64>":
        char* data
        DType dtype
        long long* strides

    # These two have room for MAX_OPERANDS.
    ctypedef struct MapArguments "tensorcore::gpu::MapArguments<24>":
        int variant, ndim, tail, width_shift
        unsigned size, width, height, crosswise
        Divisor32* shape
        Operand32* operands

    ctypedef struct ReduceArguments "tensorcore::gpu::ReduceArguments<24>":
        size_t n_outputs, count, chunk_length
        const char* states
        char* partials
        double divisor
        int takes_root, slots, lanes, lanes_adjacent, first_half, tail, n_reduced, ndim
        Divisor32 inner
        Divisor64* shape
        Operand64* operands

    ctypedef struct MatmulArguments:
        Py_ssize_t m, n, k
        int ndim
        Divisor64* shape
        Operand64* operands

    ctypedef struct IndexArguments:
        size_t size
        Py_ssize_t length, stride
        int ndim
        Divisor64* shape
        Operand64* operands

    ctypedef struct ScanArguments:
        char* out
        const char* source
        char* totals
        size_t n_lines, length
        Divisor64 inner, chunks
        int lane_shift, is_packed

    ctypedef struct SortArguments:
        char* values
        long long* order
        const char* source
        const long long* source_order
        size_t n_rows, length, infinity, toggle
        Divisor64 tiles
        int width_shift, is_bool

    ctypedef struct RandomArguments:
        char* out
        size_t size
        Draw draw

    void set_divisor(Divisor32& divisor, size_t value)
    void set_divisor(Divisor64& divisor, size_t value)
    void set_value(Operand32& operand, const char* scalar, DType dtype, DType wanted)
    void set_value(Operand64& operand, const char* scalar, DType dtype, DType wanted)
