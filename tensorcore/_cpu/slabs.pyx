"""Runs programs that depend on each other row by row, as those of a softmax do.

The outermost axis of each is cut into the same number of slabs. A thread takes a few slabs through
all the stages while they are in its cache, and keeps temporaries for those slabs only.
"""

cimport cython
from cpython.object cimport PyObject

from tensorcore._core.dtypes cimport itemsize_of
from tensorcore._core.iteration cimport Space, simplify, size_of
from tensorcore._core.limits cimport MAX_OPERANDS, round_up
from tensorcore._core.storage cimport Storage
from tensorcore._cpu.blocks cimport Repetition, work_per_element
from tensorcore._cpu.computing cimport Task
from tensorcore._cpu.interrupting cimport run_interruptibly
from tensorcore._cpu.mapping cimport plan_repeated_map
from tensorcore._cpu.memory cimport ALIGNMENT, allocate
from tensorcore._cpu.reducing cimport plan_repeated_reduction
from tensorcore._cpu.threads cimport threads_for

import math

from tensorcore._cpu import machine

cdef enum:
    FEWEST_SLABS = 64  # for threads to share

cdef Py_ssize_t BATCH_BYTES = machine.L2_BYTES // 8  # of one operand
cdef Py_ssize_t LARGEST_SLAB = machine.L2_BYTES // 4
cdef Py_ssize_t SMALLEST_JOB = 2 * machine.L2_BYTES


cdef bint suits_slabs(Py_ssize_t n_slabs, double nbytes) noexcept:
    """Whether an operand of this size is worth cutting, and can be cut finely enough."""
    return n_slabs >= FEWEST_SLABS and SMALLEST_JOB <= nbytes <= <double>LARGEST_SLAB * n_slabs


# One stage on one batch of slabs.
cdef struct Part:
    Program program
    Repetition repetition
    Task task
    Py_ssize_t[MAX_OPERANDS] thread_strides  # in bytes; only temporaries have any


cdef struct Job:
    Part* parts
    int n_parts


cdef void run_batches(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef const Job* job = <Job*>context
    for batch in range(begin, end):
        for number in range(job.n_parts):
            part = &job.parts[number]
            for operand in range(part.program.space.n_operands):
                part.repetition.starts[thread * MAX_OPERANDS + operand] = (
                    part.program.operands[operand].data
                    + batch * part.repetition.strides[operand]
                    + thread * part.thread_strides[operand]
                )
            part.task.body(part.task.job, 0, part.task.n_items, thread)


cdef Py_ssize_t slab_stride(const Program* program, int operand, Py_ssize_t n_slabs) noexcept:
    """In bytes."""
    cdef Py_ssize_t stride = program.space.strides[operand][0] * (program.space.shape[0] // n_slabs)
    return stride * itemsize_of(program.operands[operand].dtype)


cdef bint stays_in_its_slab(const Program* program, int operand, Py_ssize_t n_slabs) noexcept:
    """Whether each slab of the program reaches only the same slab of the operand's storage."""
    cdef const Space* space = &program.space
    cdef Storage storage = <Storage>program.operands[operand].storage
    cdef Py_ssize_t size = itemsize_of(program.operands[operand].dtype)
    cdef Py_ssize_t low = program.operands[operand].data - storage.data, high = low + size
    for axis in range(space.ndim):
        reach = (space.shape[axis] // (1 if axis else n_slabs) - 1) * space.strides[operand][axis]
        low, high = low + min(reach, 0) * size, high + max(reach, 0) * size
    stride = slab_stride(program, operand, n_slabs)
    return stride * n_slabs == storage.nbytes and low >= 0 and high <= stride


cdef bint repeats_inputs(const Program* program) noexcept:
    """Whether every input is broadcast. Then tiles of its own serve a reduction better."""
    for operand in range(program.n_outputs, program.space.n_operands):
        if all([program.space.strides[operand][axis] for axis in range(program.space.ndim)]):
            return False
    return True


@cython.final
cdef class Pipeline:
    cdef const SlabStage* stages
    cdef int n_stages
    cdef Py_ssize_t n_slabs
    cdef double slab_bytes  # of the largest operand
    cdef double work
    cdef dict temporaries  # by storage: its offset among those of one slab
    cdef Py_ssize_t temporary_bytes  # for one slab

    cdef bint cut(self) except -1:
        """False if some slab depends on another, or the slabs are too few or too large."""
        cdef Program* program
        cdef set results = set()
        for number in range(self.n_stages):
            program = self.stages[number].program
            simplify(&program.space)
            self.n_slabs = math.gcd(self.n_slabs, program.space.shape[0])
            self.work += size_of(&program.space) * work_per_element(program)
            if self.stages[number].reduction and repeats_inputs(program):
                return False
        for number in range(self.n_stages):
            program = self.stages[number].program
            for operand in range(program.space.n_operands):
                if program.operands[operand].storage == NULL:
                    continue
                storage = <Storage>program.operands[operand].storage
                nbytes = size_of(&program.space) * itemsize_of(program.operands[operand].dtype)
                self.slab_bytes = max(self.slab_bytes, <double>nbytes / self.n_slabs)
                if operand < program.n_outputs:
                    results.add(storage)
                if storage in results and not stays_in_its_slab(program, operand, self.n_slabs):
                    return False
                if operand < program.n_outputs and storage.data == NULL:
                    self.temporaries[storage] = self.temporary_bytes
                    self.temporary_bytes += round_up(storage.nbytes // self.n_slabs, ALIGNMENT)
        return suits_slabs(self.n_slabs, self.slab_bytes * self.n_slabs)

    cdef int run(self, Py_ssize_t first, Py_ssize_t batch, Py_ssize_t n_batches) except -1:
        """Compute batches of slabs, from the slab `first` on."""
        cdef double work = self.work * batch * n_batches / self.n_slabs
        cdef int n_threads = threads_for(work)
        cdef Py_ssize_t thread_bytes = batch * self.temporary_bytes
        cdef Py_ssize_t n_starts = n_threads * MAX_OPERANDS
        cdef Storage scratch = allocate(n_threads * thread_bytes)
        cdef Storage starts = allocate(self.n_stages * n_starts * sizeof(char*))
        cdef Storage parts = allocate(self.n_stages * sizeof(Part))
        cdef Job job = Job(<Part*>parts.data, self.n_stages)
        cdef PyObject* storage
        kept_alive = []
        for number in range(self.n_stages):
            part, stage = &job.parts[number], &self.stages[number]
            part.program = stage.program[0]
            part.repetition.count, part.repetition.streams = n_batches, number == self.n_stages - 1
            part.repetition.starts = <char**>starts.data + number * n_starts
            for operand in range(part.program.space.n_operands):
                storage = part.program.operands[operand].storage
                stride = slab_stride(stage.program, operand, self.n_slabs)
                if storage and <Storage>storage in self.temporaries:
                    offset = batch * <Py_ssize_t>self.temporaries[<Storage>storage]
                    offset += <Py_ssize_t>part.program.operands[operand].data
                    part.program.operands[operand].data = scratch.data + offset
                    part.repetition.strides[operand], part.thread_strides[operand] = 0, thread_bytes
                else:
                    part.program.operands[operand].data += first * stride
                    part.repetition.strides[operand] = batch * stride
                    part.thread_strides[operand] = 0
            part.program.space.shape[0] = part.program.space.shape[0] // self.n_slabs * batch
            simplify(&part.program.space)
            kept_alive.append(plan_part(part, stage.reduction, n_threads))
        return run_interruptibly(run_batches, &job, n_batches, n_threads, work)


cdef object plan_part(Part* part, const Reduction* reduction, int n_threads):
    if reduction == NULL:
        return plan_repeated_map(&part.task, &part.program, &part.repetition, n_threads)
    return plan_repeated_reduction(
        &part.task, &part.program, reduction, &part.repetition, n_threads
    )


cdef bint run_in_slabs(const SlabStage* stages, int n_stages) except -1:
    """False, with nothing computed, if the stages cannot be cut into slabs."""
    cdef Pipeline pipeline = Pipeline.__new__(Pipeline)
    pipeline.stages, pipeline.n_stages, pipeline.temporaries = stages, n_stages, {}
    if not pipeline.cut():
        return False
    # The batch never depends on the threads, since a sum's rounding may depend on the batch.
    cdef Py_ssize_t batch = max(1, <Py_ssize_t>(BATCH_BYTES / pipeline.slab_bytes))
    batch = batch & -16 if batch > 16 else batch
    cdef Py_ssize_t n_batches = pipeline.n_slabs // batch, rest = pipeline.n_slabs % batch
    pipeline.run(0, batch, n_batches)
    if rest:
        pipeline.run(n_batches * batch, rest, 1)
    return True
