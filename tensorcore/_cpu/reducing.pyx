"""Runs a reduction.

The space is cut into leaves: tiles with one kept and one reduced axis. The leaves of a group of
outputs merge pairwise, like the carries of a binary counter. Threads take aligned runs of a power
of two leaves, which are whole subtrees, so the bits never depend on how the work was shared.
"""

from libc.string cimport memchr, memcpy

from tensorcore._core.dtypes cimport BOOL, DType, itemsize_of
from tensorcore._core.iteration cimport Cursor, Space, advance, seek, simplify, size_of
from tensorcore._core.limits cimport ceil_div, round_up
from tensorcore._core.program cimport ALL, ANY, ARGMAX, ARGMIN
from tensorcore._core.storage cimport Storage
from tensorcore._cpu.blocks cimport (
    IN_TILE,
    NO_OPERAND,
    NO_SLOT,
    Plan,
    elementwise,
    find_slot,
    keep_whole_tile,
    lower_step,
    slot_for,
    tile_space,
    tiles,
    work_per_element,
)
from tensorcore._cpu.chaining cimport finish_plan
from tensorcore._cpu.computing cimport Workspace, begin_work, compute_tile, locate_tile
from tensorcore._cpu.interrupting cimport batch_count, run_interruptibly
from tensorcore._cpu.isa cimport kernel_table
from tensorcore._cpu.kernels.tables cimport (
    LEAF_COLUMNS,
    LEAF_ROWS,
    Leaf,
    LeafFn,
    ReducerKernel,
    ReductionTable,
    Tile,
)
from tensorcore._cpu.leaves cimport (
    ACROSS,
    ALONG,
    BOTH_WAYS,
    Direction,
    choose_leaf,
    put_kept_axes_first,
)
from tensorcore._cpu.memory cimport ALIGNMENT, allocate
from tensorcore._cpu.pairing cimport Pair, find_pair
from tensorcore._cpu.threads cimport SMALL_WORK, run_sweep, threads_for

cdef enum:
    SMALLEST_PLANNED = 16384  # bytes
    FEW_RESULTS = 128
    ITEMS_PER_THREAD = 16
    UNDECIDED = -1

cdef ReductionTable* table = <ReductionTable*>kernel_table("reductions")
cdef double ZERO = 0  # in any float dtype


# How states become a row of the output.
cdef struct Results:
    const ReducerKernel* kernel
    double divisor
    DType dtype
    Py_ssize_t stride


# Too large for the stack.
cdef struct Job:
    const ReducerKernel* kernel
    Results results
    Direction direction
    LeafFn reduce
    int value_slot
    int others_slot  # the second of a pair, or NO_SLOT
    int index_operand  # NO_OPERAND unless indices are wanted
    Py_ssize_t n_groups  # of outputs
    Py_ssize_t n_leaves  # for each group
    Py_ssize_t run_length  # leaves in one work item
    Py_ssize_t n_runs
    Py_ssize_t states_bytes  # of one group
    Py_ssize_t thread_bytes
    char* scratch
    char* run_states  # by group, then run, if there is more than one run
    int deciding_byte  # a state that starts with this byte makes later leaves irrelevant
    Py_ssize_t deciding_leaf
    bint has_one_output
    Space space  # of leaves: the kept axes first
    Plan plan


# Pending subtrees, the largest at the bottom.
cdef struct Stack:
    char* bottom
    Py_ssize_t depth
    Py_ssize_t n_pushed


cdef inline char* next_states(const Job* job, const Stack* stack) noexcept nogil:
    return stack.bottom + stack.depth * job.states_bytes


cdef inline void merge_top(const Job* job, Stack* stack, Py_ssize_t n) noexcept nogil:
    stack.depth -= 1
    job.kernel.merge(next_states(job, stack) - job.states_bytes, next_states(job, stack), n)


cdef inline void push(const Job* job, Stack* stack, Py_ssize_t n) noexcept nogil:
    """Take in the `n` states just written at next_states()."""
    cdef Py_ssize_t carries = stack.n_pushed
    stack.depth += 1
    stack.n_pushed += 1
    while carries & 1:
        merge_top(job, stack, n)
        carries >>= 1


cdef inline void collapse(const Job* job, Stack* stack, Py_ssize_t n) noexcept nogil:
    while stack.depth > 1:
        merge_top(job, stack, n)


cdef void store_results(
    const Results* results, char* target, char* states, Py_ssize_t n
) noexcept nogil:
    cdef double[LEAF_COLUMNS] finished
    cdef double[LEAF_COLUMNS][2] converted
    cdef DType dtype = results.dtype
    cdef Py_ssize_t stride = results.stride
    cdef bint in_place = stride == 1 or n == 1
    cdef (char*)[2] args
    args[0], args[1] = states, target if in_place else <char*>converted
    if results.kernel.finish:
        results.kernel.finish(<char*>finished, states, n, results.divisor)
        args[0] = <char*>finished
    elementwise.casts[results.kernel.result_dtype][dtype](args, n, NULL)
    if not in_place:
        tiles.copy[itemsize_of(dtype)](Tile(target, 0, stride), Tile(args[1], 0, 1), 1, n)


cdef inline Py_ssize_t pitch_of(const Plan* plan, int slot) noexcept nogil:
    return plan.slots[slot].pitch // itemsize_of(plan.slots[slot].dtype)


cdef inline Py_ssize_t count_results(
    const Job* job, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    return rows if job.direction == ALONG else columns if job.direction == ACROSS else 1


cdef inline Py_ssize_t output_count(const Job* job, const Workspace* work) noexcept nogil:
    return count_results(job, work.rows, work.columns)


cdef inline void reduce_leaf(
    const Job* job, Workspace* work, const Cursor* cursor, char* states
) noexcept nogil:
    cdef const Plan* plan = &job.plan
    cdef Leaf leaf
    locate_tile(plan, work, cursor)
    compute_tile(plan, work)
    leaf.data, leaf.rows, leaf.columns = work.pointers[job.value_slot], work.rows, work.columns
    leaf.pitch, leaf.others, leaf.others_pitch = pitch_of(plan, job.value_slot), <char*>&ZERO, 0
    if job.direction == BOTH_WAYS:
        leaf.rows, leaf.columns = 1, work.rows * work.columns
    if job.others_slot != NO_SLOT:
        leaf.others = work.pointers[job.others_slot]
        leaf.others_pitch = pitch_of(plan, job.others_slot)
    if job.index_operand != NO_OPERAND:
        leaf.first_index = cursor.offsets[job.index_operand]
        leaf.index_step = (
            plan.row_strides[job.index_operand] + plan.column_strides[job.index_operand]
        )
    job.reduce(states, &leaf)


cdef inline bint are_decided(const Job* job, const char* states, Py_ssize_t n) noexcept nogil:
    return job.deciding_byte != UNDECIDED and memchr(states, not job.deciding_byte, n) == NULL


cdef bint first_leaves_decide(const Job* job) noexcept:
    """If so, the results are stored and no thread needs waking."""
    cdef char* states = job.scratch + job.plan.scratch_bytes
    cdef Workspace work
    cdef Cursor cursor
    begin_work(&job.plan, &work, job.scratch, 0)
    for group in range(job.n_groups):
        seek(&job.space, &cursor, group * job.n_leaves)
        reduce_leaf(job, &work, &cursor, states)
        n = output_count(job, &work)
        if not are_decided(job, states, n):
            return False
        store_results(&job.results, work.corners[0], states, n)
    return True


cdef void reduce_runs(void* context, Py_ssize_t begin, Py_ssize_t end, int thread) noexcept nogil:
    cdef Job* job = <Job*>context
    cdef char* scratch = job.scratch + thread * job.thread_bytes
    cdef Py_ssize_t first = 0, n = 0
    cdef Workspace work
    cdef Cursor cursor
    cdef Stack stack
    begin_work(&job.plan, &work, scratch, thread)
    for item in range(begin, end):
        if job.n_runs > 1:
            first = item % job.n_runs * job.run_length
        if item == begin or job.deciding_byte != UNDECIDED:
            seek(&job.space, &cursor, item // job.n_runs * job.n_leaves + first)
        stack = Stack(scratch + job.plan.scratch_bytes, 0, 0)
        for leaf in range(first, min(first + job.run_length, job.n_leaves)):
            reduce_leaf(job, &work, &cursor, next_states(job, &stack))
            n = output_count(job, &work)
            decides = are_decided(job, next_states(job, &stack), n)
            if decides and job.has_one_output:
                job.deciding_leaf = leaf  # threads may race: any deciding leaf will do
            push(job, &stack, n)
            advance(&job.space, &cursor)
            if decides or leaf >= job.deciding_leaf:
                break
        collapse(job, &stack, n)
        if job.n_runs == 1:
            store_results(&job.results, work.corners[0], stack.bottom, n)
        else:
            memcpy(
                job.run_states + item * job.states_bytes, stack.bottom, n * job.kernel.state_size
            )


cdef void merge_runs(const Job* job) noexcept nogil:
    cdef Workspace work
    cdef Cursor cursor
    cdef Stack stack
    begin_work(&job.plan, &work, job.scratch, 0)
    for group in range(job.n_groups):
        seek(&job.space, &cursor, group * job.n_leaves)
        locate_tile(&job.plan, &work, &cursor)
        n = output_count(job, &work)
        stack = Stack(job.scratch + job.plan.scratch_bytes, 0, 0)
        for item in range(group * job.n_runs, (group + 1) * job.n_runs):
            states = job.run_states + item * job.states_bytes
            memcpy(next_states(job, &stack), states, n * job.kernel.state_size)
            push(job, &stack, n)
        collapse(job, &stack, n)
        store_results(&job.results, work.corners[0], stack.bottom, n)


cdef void lower_program(Job* job, DType dtype) noexcept:
    cdef Plan* plan = &job.plan
    plan.gathers = plan.program.n_steps > 0
    for step in range(plan.program.n_steps):
        lower_step(plan, step)
    job.value_slot, job.others_slot = slot_for(plan, plan.program.operands[0].value, dtype), NO_SLOT
    if plan.slots[job.value_slot].operand == NO_OPERAND:
        keep_whole_tile(plan, job.value_slot, IN_TILE, NO_OPERAND)
    job.reduce = job.kernel.along if job.direction != ACROSS else job.kernel.across


cdef void lower_pair(Job* job, Pair pair, DType dtype) noexcept:
    cdef Plan* plan = &job.plan
    cdef bint has_one_other = True
    job.others_slot = NO_SLOT
    if pair.second != NO_OPERAND:
        if plan.column_strides[pair.first] == 0:  # every term is symmetric
            pair.first, pair.second = pair.second, pair.first
        has_one_other = plan.column_strides[pair.second] == 0
        job.others_slot = find_slot(plan, pair.second, has_one_other)
    job.value_slot = find_slot(plan, pair.first, False)
    kernel = &table.pairs[<int>pair.term][dtype][has_one_other]
    job.reduce = kernel.along if job.direction != ACROSS else kernel.across


cdef int deciding_byte(const Program* program, const Reduction* reduction, int n_kept) noexcept:
    """The truth value that settles a search early, or UNDECIDED."""
    cdef bint is_in_order = n_kept == 0 and program.space.ndim == 1
    if reduction.dtype != BOOL:
        return UNDECIDED
    if reduction.kind == ANY or (reduction.kind == ARGMAX and is_in_order):
        return 1
    if reduction.kind == ALL or (reduction.kind == ARGMIN and is_in_order):
        return 0
    return UNDECIDED


cdef inline const ReducerKernel* kernel_for(const Reduction* reduction) noexcept:
    return &table.reducers[<int>reduction.kind][reduction.dtype]


cdef inline int index_operand_of(const Program* program, const Reduction* reduction) noexcept:
    return 1 + program.n_inputs if reduction.kind in (ARGMIN, ARGMAX) else NO_OPERAND


cdef bint reduce_one_leaf(const Program* program, const Reduction* reduction) noexcept:
    """The short way for a small contiguous matrix or vector, which needs no plan."""
    cdef double[FEW_RESULTS][4] states
    cdef const Space* space = &program.space
    cdef int last = space.ndim - 1
    if program.n_steps or program.operands[1].dtype != reduction.dtype or last > 1:
        return False
    cdef int n_reduced = (space.strides[0][last] == 0) + (last and space.strides[0][0] == 0)
    if space.strides[1][last] != 1 or n_reduced != 1:
        return False
    cdef Leaf leaf
    leaf.data, leaf.columns = program.operands[1].data, space.shape[last]
    leaf.rows, leaf.pitch = space.shape[0] if last else 1, space.strides[1][0]
    cdef bint along = space.strides[0][last] == 0
    cdef Py_ssize_t n = leaf.rows if along else leaf.columns
    if n > FEW_RESULTS or leaf.rows > LEAF_ROWS:
        return False
    if leaf.rows * leaf.columns > SMALLEST_PLANNED // itemsize_of(reduction.dtype):
        return False
    cdef int index_operand = index_operand_of(program, reduction)
    if index_operand != NO_OPERAND:
        leaf.first_index = 0
        leaf.index_step = space.strides[index_operand][last if along else 0]
    cdef const ReducerKernel* kernel = kernel_for(reduction)
    (kernel.along if along else kernel.across)(<char*>states, &leaf)
    cdef Results results = Results(
        kernel, reduction.divisor, program.operands[0].dtype, space.strides[0][0 if along else last]
    )
    store_results(&results, program.operands[0].data, <char*>states, n)
    return True


cdef Storage plan_reduction(
    Job* job, Program* program, const Reduction* reduction, int n_threads, Py_ssize_t n_parts
):
    """Aim for at least `n_parts` work items. Return the job's scratch memory."""
    cdef Py_ssize_t tree_depth = 1
    cdef int n_kept = put_kept_axes_first(&program.space)
    cdef Pair pair
    cdef bint is_pair = find_pair(program, reduction, &pair)
    job.kernel, job.index_operand = kernel_for(reduction), index_operand_of(program, reduction)
    cdef Py_ssize_t state_size = job.kernel.state_size
    job.direction = choose_leaf(&job.plan, program, reduction, n_kept, state_size, is_pair)
    stride = job.plan.column_strides[0] if job.direction == ACROSS else job.plan.row_strides[0]
    job.results = Results(job.kernel, reduction.divisor, program.operands[0].dtype, stride)
    n_states = count_results(job, job.plan.rows, job.plan.columns)
    job.states_bytes = round_up(n_states * state_size, ALIGNMENT)
    if is_pair:
        lower_pair(job, pair, reduction.dtype)
    else:
        lower_program(job, reduction.dtype)
    finish_plan(&job.plan, False)
    tile_space(&job.plan, &job.space)

    job.n_groups = job.n_leaves = job.run_length = job.n_runs = 1
    for axis in range(job.space.ndim):
        if axis < n_kept:
            job.n_groups *= job.space.shape[axis]
        else:
            job.n_leaves *= job.space.shape[axis]
    while job.run_length < job.n_leaves:
        job.run_length *= 2
        tree_depth += 1
    while job.run_length > 1 and job.n_groups * job.n_runs < n_parts:
        job.run_length //= 2
        job.n_runs = ceil_div(job.n_leaves, job.run_length)
    job.deciding_byte = deciding_byte(program, reduction, n_kept)
    job.deciding_leaf = job.n_leaves
    job.has_one_output = n_kept == 0 and not job.plan.repetition

    job.thread_bytes = job.plan.scratch_bytes + (tree_depth + 1) * job.states_bytes
    cdef Py_ssize_t n_run_states = (job.n_runs > 1) * job.n_groups * job.n_runs
    cdef Storage scratch = allocate(n_threads * job.thread_bytes + n_run_states * job.states_bytes)
    job.scratch = scratch.data
    job.run_states = scratch.data + n_threads * job.thread_bytes
    return scratch


cdef int run_reduce(Program* program, const Reduction* reduction) except -1:
    if program.space.ndim != 1 or program.space.shape[0] == 1:
        simplify(&program.space)
    if reduce_one_leaf(program, reduction):
        return 0
    cdef double folding = itemsize_of(reduction.dtype) * kernel_for(reduction).state_size / 24.0
    cdef double work = size_of(&program.space) * (work_per_element(program) + folding)
    cdef int n_threads = threads_for(work)
    cdef Py_ssize_t n_batches = batch_count(work, n_threads)
    cdef Py_ssize_t enough = n_threads * max(<Py_ssize_t>ITEMS_PER_THREAD, min(n_batches, 4096))
    cdef Storage memory = allocate(sizeof(Job))
    cdef Job* job = <Job*>memory.data
    job.plan.repetition = NULL
    _scratch = plan_reduction(job, program, reduction, n_threads, enough * (work >= SMALL_WORK))
    if job.n_runs > 1 and job.deciding_byte != UNDECIDED and job.n_groups <= ITEMS_PER_THREAD:
        if first_leaves_decide(job):
            return 0
    if n_batches == 1 and job.deciding_byte == UNDECIDED:
        run_sweep(reduce_runs, job, job.n_groups * job.n_runs, n_threads, work)
    else:
        run_interruptibly(reduce_runs, job, job.n_groups * job.n_runs, n_threads, work)
    if job.n_runs > 1:
        merge_runs(job)
    return 0


cdef object plan_repeated_reduction(
    Task* task, Program* program, const Reduction* reduction, const Repetition* repetition,
    int n_threads,
):
    """Return what keeps the task alive. The program's space is simplified."""
    cdef Storage memory = allocate(sizeof(Job))
    cdef Job* job = <Job*>memory.data
    job.plan.repetition = repetition
    scratch = plan_reduction(job, program, reduction, n_threads, 1)
    task[0] = Task(reduce_runs, job, job.n_groups)
    return memory, scratch
