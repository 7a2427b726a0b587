"""Passes that fill pending storages, alone or as the stages of a job on a few rows at a time."""

cimport cython

from tensorcore._core.backend cimport backend_of
from tensorcore._core.iteration cimport set_strides
from tensorcore._core.storage cimport Storage, new_storage
from tensorcore._core.view cimport View, new_view
from tensorcore._cpu.slabs cimport MAX_STAGES, SlabStage, run_in_slabs
from tensorcore._ops.graph cimport is_abandoned, is_reduction, survey, take_memory, whole
from tensorcore._ops.launch cimport bind
from tensorcore._ops.passes cimport new_pass

from tensorcore._cpu.allocators import use_allocator

cdef enum:
    COSTLY = 3  # an Op.cost from which computing a value again takes longer than keeping it


@cython.final
cdef class Stage:
    cdef int bind_outputs(self, bint is_temporary) except -1:
        """A temporary gets a storage without memory, which only run_in_slabs accepts."""
        cdef View output
        cdef Storage memory
        self.memories = []
        for number, output in enumerate(self.outputs):
            if is_temporary:
                memory = new_storage(output.storage.device, NULL, output.storage.nbytes)
            else:
                with use_allocator(output.storage.allocator):  # the one in use when it was deferred
                    memory = backend_of(output).allocate(output.storage.nbytes)
            self.memories.append(memory)
            target = new_view(memory, output.layout, output.dtype, False)
            bind(&self.program.operands[number], target, memory.data)
            if self.reducing is None:
                set_strides(&self.program.space, number, output.layout)
            else:
                self.program.space.strides[0] = self.reducing.space.strides[0]
        return 0

    cdef int record(self, str ending) except -1:
        if self.reducing is not None:
            ending = f"{', then ' if self.plan.nodes else ''}{self.reducing.reduction_name}{ending}"
        return self.plan.record(ending)

    cdef int deliver(self) except -1:
        for target, memory in zip(self.targets, self.memories):
            if (<Storage>memory).data:
                take_memory(target, memory)
        return 0


cdef Stage new_stage(list targets, dict ready):
    """`ready` has the memory of the pending storages that earlier stages will have filled."""
    cdef Stage self = Stage.__new__(Stage)
    self.targets, self.outputs = targets, [whole(storage) for storage in targets]
    sources = self.outputs
    if len(targets) == 1 and is_reduction(targets[0]):
        self.reducing = (<Storage>targets[0]).pending
        sources = list(self.reducing.inputs)
    self.plan = new_pass(&self.program, sources[0], len(sources))
    self.plan.ready = ready
    for source in sources:
        if not self.plan.add_output(source, self.reducing is None):
            return self
    self.is_complete = True
    return self


cdef Storage worth_keeping(Stage stage):
    """The last value on the way to a reduction that is costly and has another reader, or None."""
    cdef Storage found = None
    cdef bint is_costly = False
    for node, storage in zip(stage.plan.nodes, stage.plan.storages):
        is_costly |= (<Node>node).loop.cost >= COSTLY
        if is_costly and (<Node>node).n_readers > 1:
            found = storage
    return found


cdef bint add_stages(list stages, dict ready, list targets, bint is_temporary) except -1:
    """Append the stage for some storages, after all that it needs. False if there is no way."""
    cdef Stage stage
    cdef Storage kept
    while len(stages) < MAX_STAGES:
        targets = [storage for storage in targets if storage not in ready]
        if not targets:
            return True
        for storage in targets:
            if (<Storage>storage).pending is None or is_abandoned(storage):
                return False
        stage = new_stage(targets, ready)
        if not stage.is_complete:
            obstacle = stage.plan.obstacle
            if obstacle is None or not add_stages(stages, ready, [obstacle.storage], False):
                return False
        elif stage.reducing is not None and (kept := worth_keeping(stage)) is not None:
            if not add_stages(stages, ready, [kept], True):
                return False
        else:
            stage.bind_outputs(is_temporary)
            stages.append(stage)
            ready.update(zip(targets, stage.memories))
            return True
    return False


cdef bint compute_in_stages(list wanted) except -1:
    """Compute storages together with the reductions behind them; False if that does not work."""
    cdef SlabStage[MAX_STAGES] programs
    cdef Stage stage
    cdef list stages = [], nodes = []
    survey(tuple([whole(storage) for storage in wanted]), nodes, [])
    if all([(<Node>node).loop != NULL for node in nodes]):
        return False
    if not add_stages(stages, {}, wanted, False):
        return False
    for number, stage in enumerate(stages):
        programs[number] = SlabStage(&stage.program, NULL)
        if stage.reducing is not None:
            programs[number].reduction = &stage.reducing.reduction
    if not run_in_slabs(programs, len(stages)):
        return False
    for number, stage in enumerate(stages):
        stage.record(f" (stage {number + 1} of {len(stages)})")
        stage.deliver()
    return True
