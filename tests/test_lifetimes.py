"""Views, writes, resizes, exports and deletions in any order, against a model in NumPy."""

import gc
import math
import pickle

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, consumes, invariant, rule

import tensorcore as tc
from support import assert_equal, needs_recent_numpy

pytestmark = needs_recent_numpy
SHAPES = st.lists(st.integers(0, 4), min_size=1, max_size=3).map(tuple)
VIEWS = ["x[::-1]", "x[1:]", "x[..., ::2]", "x.T", "x[...]", "x[:, None].swapaxes(0, 1)[0]"]
WRITES = [
    "x[...] = n",
    "x += x[::-1]",
    "x[1:] = x[:-1]",
    "x[x % 2 == 0] = n",
    "np.subtract(n, x[..., ::-1], out=x)",
]
EXPORTS = {
    "numpy": tc.Tensor.numpy,
    "buffer": lambda x: np.asarray(memoryview(x)),
    "dlpack": lambda x: np.from_dlpack(x, copy=False),
}
COPIES = {
    "copy": lambda x: x.copy(),
    "arithmetic": lambda x: x * 1,
    "fused": tc.fuse(lambda x: x + 1 - 1),
    "pickle": lambda x: pickle.loads(pickle.dumps(x[...], 5)).copy(),
}


class Pair:
    """A tensor and the array that models it. Models share memory wherever their tensors do."""

    def __init__(self, tensor, model, room=None):
        self.tensor, self.model, self.room = tensor, model, room


class Lifetimes(RuleBasedStateMachine):
    pairs = Bundle("pairs")

    def __init__(self):
        super().__init__()
        self.alive = []

    def add(self, *parts):
        self.alive.append(Pair(*parts))
        return self.alive[-1]

    @rule(target=pairs, shape=SHAPES, kind=st.sampled_from(["own", "borrowed", "arena", "dynamic"]))
    def create(self, shape, kind):
        model = np.arange(math.prod(shape)).reshape(shape)
        with tc.use_allocator(tc.Arena(1024) if kind == "arena" else None):
            tensor = tc.asarray(model.copy()) if kind == "borrowed" else tc.array(model)
        if kind == "dynamic":
            return self.add(tc.DynamicTensor(tensor), model, model.reshape(-1))
        return self.add(tensor, model)

    @rule(target=pairs, pair=pairs, code=st.sampled_from(VIEWS))
    def view(self, pair, code):
        return self.add(*(eval(code, {"x": x}) for x in (pair.tensor, pair.model)))

    @rule(target=pairs, pair=pairs)
    def protect(self, pair):
        model = pair.model.view()
        model.flags.writeable = False
        return self.add(tc.as_read_only_tensor(pair.tensor), model)

    @rule(target=pairs, pair=pairs, way=st.sampled_from(list(EXPORTS)))
    def export_and_import(self, pair, way):
        return self.add(tc.asarray(EXPORTS[way](pair.tensor)), pair.model)

    @rule(target=pairs, pair=pairs, way=st.sampled_from(list(COPIES)))
    def copy(self, pair, way):
        return self.add(COPIES[way](pair.tensor), pair.model.copy())

    @rule(pair=pairs, code=st.sampled_from(WRITES), n=st.integers(-99, 99))
    def write(self, pair, code, n):
        if pair.model.flags.writeable:
            for x in (pair.tensor, pair.model):
                exec(code, {"np": np, "x": x, "n": n})
        else:
            with pytest.raises(tc.ReadOnlyError):
                exec(code, {"np": np, "x": pair.tensor, "n": n})

    @rule(pair=pairs, shape=SHAPES, release=st.booleans())
    def resize(self, pair, shape, release):
        if pair.room is None:
            return
        if release:
            pair.tensor.release()
            pair.model = pair.room = np.empty(0, int)
        pair.tensor.resize(shape)
        size = math.prod(shape)
        if size > pair.room.size:
            pair.room = np.resize(pair.model, pair.tensor.capacity)
        pair.room[pair.model.size : size] = 0
        pair.model = pair.room[:size].reshape(shape)

    @rule(pair=consumes(pairs), in_a_cycle=st.booleans())
    def delete(self, pair, in_a_cycle):
        self.alive.remove(pair)
        garbage = [vars(pair).pop("tensor")]
        if in_a_cycle:
            garbage.append(garbage)

    @rule()
    def collect_and_dirty_what_was_freed(self):
        gc.collect(1)
        dirty = [tc.full(size, -1) for size in range(1, 100, 8) for _ in range(2)]
        del dirty
        tc.empty_cache()

    @invariant()
    def tensors_match_their_models(self):
        for pair in self.alive:
            assert_equal(pair.tensor, pair.model)
            assert pair.tensor.flags.writeable == pair.model.flags.writeable


TestLifetimes = Lifetimes.TestCase
TestLifetimes.settings = settings(
    max_examples=40,
    stateful_step_count=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
