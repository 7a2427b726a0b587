import copy
import ctypes
import gc
import io
import mmap
import pickle
import struct

import numpy as np
import pytest

import tensorcore as tc
from support import assert_equal

VALUES = np.array([[4.0, 3.0, 9.0], [1.0, 8.0, 2.0], [7.0, 5.0, 6.0]])

# In these statements `t` is read-only and `w` is writable, with the same shape and device.
WRITES = """
t[0, 0] = 0
t[0] = 0
t[...] = w
t[...] = t
t[:0] = 0
t[::-1, None] = 0
t[[0, 1]] = 0
t[w > 0] = 0
t[0][0] = 0
t[0] += 1
t.real = 0
t.real[...] = 0
t += 1
t += w
t -= 1
t *= 2
t /= 2
t //= 2
t %= 2
t **= 2
t @= w
i = t.view("int64"); i &= 0
i = t.view("int64"); i |= 1
i = t.view("int64"); i ^= 1
i = t.view("int64"); i <<= 1
i = t.view("int64"); i >>= 1
t.fill(0)
t.fill_random()
tc.random.default_rng(0, t.device).shuffle(t)
tc.random.default_rng(0, t.device).random(out=t)
t.flat[0] = 0
tc.fuse(lambda x: x.__iadd__(1))(t)
t.copy_from(w)
t.copy_from(w, blocking=False)
w.copy_to(t)
t.access()
t.access("rw")
tc.DynamicTensor(t)
tc.add(w, 1, t)
tc.add(w, 1, out=t)
tc.add(w, 1, out=(t,))
tc.add(w, 1, out=t, where=w > 0)
tc.exp(w, out=t)
tc.clip(w, 0, 1, out=t)
tc.round(w, 1, out=t)
tc.sum(w, axis=0, out=t[0])
tc.matmul(w, w, out=t)
tc.dot(w, w, out=t)
tc.outer(w[0], w[0], out=t)
w.mean(0, None, t[0])
w.std(0, out=t[0])
w.argmax(0, out=t[0].view("int64"))
np.add(w, 1, t)
np.negative(w, out=t)
np.matmul(w, w, out=t)
np.max(w, 0, t[0])
np.add.reduce(w, out=t[0])
np.add.accumulate(w, out=t)
np.add.at(t, 0, 1)
np.add.at(t, ([0], [0]), w[0, :1])
np.negative.at(t[0], [0])
np.cumsum(w, 0, out=t)
np.take(w, [0, 1, 2], 0, out=t)
np.concatenate([w], out=t)
""".strip().splitlines()

# These may run in NumPy, and so on the host alone.
HOST_WRITES = """
t += np.ones(3)
t.flat = 0
t.flat[1:] = 0
t.put(0, 0)
t.partition(1)
t.byteswap(True)
t += np.ma.ones(3)
np.copyto(t, 0)
np.copyto(dst=t, src=w)
np.put(t, 0, 0)
np.put(t.T, 0, 0)
np.putmask(t, w > 0, 0)
np.place(t, w > 0, [0])
np.put_along_axis(t, np.zeros((3, 1), int), 0, 1)
np.fill_diagonal(t, 0)
np.modf(w, w, t)
np.divmod(w, 2, out=(None, t))
np.add.outer(w[0], w[0], out=t)
np.add.reduceat(w, [0, 1, 2], out=t)
np.einsum("ij->ji", w, out=t)
np.median(t, overwrite_input=True)
np.median(w, 0, t[0])
np.choose(np.zeros((3, 3), int), [w], t)
np.compress([True] * 3, w, 0, t)
np.fft.irfft(w, 3, out=t)
np.spacing(w, out=t)
np.add.at(t.numpy()[0], [0], w[0, :1])
np.logaddexp2.at(t.numpy()[0], [0], w[0, :1])
tc.add(w, 1, out=t.numpy())
tc.add(w, 1, out=t.data)
""".strip().splitlines()

# Other code refuses these, each with an exception of its own.
REFUSED_ELSEWHERE = """
t.flags.writeable = True
t.flags["WRITEABLE"] = True
t.setflags(write=True)
t.__class__ = tc.Tensor
t.__init__(w)
tc.Tensor.__init__(t, w)
tc.DynamicTensor.resize(t, 2)
t.__setstate__(w.__reduce_ex__(4)[1])
t.shape = (9,)
t.dtype = "int64"
t.data = w.data
t.layout = w.layout
t.storage = w.storage
t.storage.__init__()
t.layout.__init__((1,)); t[0, 0] = 0
t.base[...] = 0
t.storage.owner[...] = 0
t.flat.base[0] = 0
t.sort()
del t[0]
memoryview(t.storage)
tc.asarray(t.storage)
memoryview(t)[0, 0] = 0.0
t.data.cast("B")[0] = 1
t.data.obj[0] = 0
t.numpy()[0] = 0
t.numpy().sort()
t.numpy().flat[0] = 0
t.numpy().setflags(write=True)
t.numpy().view().setflags(write=True)
t.numpy().base[0] = 0
np.asarray(type('A', (), dict(__array_interface__=t.__array_interface__))())[0] = 0
t.__array__().setflags(write=True)
np.asarray(t)[0] = 0
np.asarray(t).setflags(write=True)
np.asarray(t).base.obj[0] = 0
np.array(t, copy=False)[0] = 0
np.frombuffer(t)[0] = 0
np.frombuffer(t).setflags(write=True)
np.ndarray(9, buffer=t)[0] = 0
np.from_dlpack(t)[0] = 0
np.from_dlpack(t).setflags(write=True)
t.__dlpack__(copy=False)
np.lib.stride_tricks.as_strided(t, writeable=True)[0] = 0
np.lib.stride_tricks.sliding_window_view(t, 2, 0, writeable=True)[0] = 0
np.nditer(t, op_flags=["readwrite"])
np.ma.asarray(t)[0] = 0
np.nan_to_num(t, copy=False)[0] = 0
np.random.default_rng(0).random(out=t)
np.random.default_rng(0).shuffle(t.numpy())
pickle.PickleBuffer(t).raw()[0] = 1
t.__reduce_ex__(5)[1][-1].raw()[0] = 1
ctypes.c_double.from_buffer(t)
struct.pack_into("d", t, 0, 0.0)
io.BytesIO(bytes(72)).readinto(t)
""".strip().splitlines()

VIEWS = """
t[0]
t[...]
t[None, ::-1]
next(iter(t))
t.T
t.mT
t.real
t.conj()
t.view()
t.view("uint8")
t.view("uint8")[:, 4:20].view("float32")
t.reshape(9)
t.ravel()
t.squeeze()
t.transpose()
t.swapaxes(0, 1)
t.diagonal()
t.astype("float64", copy=False)
t.to_device(t.device)
tc.asarray(t)
tc.ascontiguousarray(t)
tc.array(t, copy=False, ndmin=3)
tc.from_dlpack(t)
tc.from_layout(t.ravel(), tc.Layout((2, 2)))
tc.flip(t)
tc.expand_dims(t, 0)
tc.moveaxis(t, 0, 1)
np.reshape(t, 9)
np.transpose(t)
""".strip().splitlines()

HOST_VIEWS = """
np.split(t, 3)[0]
np.atleast_3d(t)
np.rot90(t)
np.einsum("ii->i", t)
np.broadcast_arrays(t, w)[0]
tc.asarray(t.data)
tc.asarray(t.numpy())
tc.from_dlpack(t.numpy())
""".strip().splitlines()


@pytest.fixture(params=["shared", "constant", "bytes", "mapped"])
def host_tensor(request, tmp_path):
    if request.param == "shared":
        return tc.as_read_only_tensor(VALUES.copy())
    if request.param == "constant":
        return tc.read_only_tensor(VALUES)
    memory = VALUES.tobytes()
    if request.param == "mapped":  # a write that got through would crash
        (tmp_path / "values").write_bytes(memory)
        with open(tmp_path / "values", "rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return tc.asarray(memory).view("float64").reshape(3, 3)


def names_for(tensor):
    modules = {module.__name__: module for module in (ctypes, io, pickle, struct)}
    return modules | {"np": np, "tc": tc, "t": tensor, "w": tc.ones((3, 3), device=tensor.device)}


def assert_refused(statement, tensor, error):
    with pytest.raises(error):
        exec(statement, names_for(tensor))
    assert type(tensor) is tc.ReadOnlyTensor
    assert_equal(tensor, VALUES)


@pytest.mark.parametrize("statement", WRITES)
def test_writes_are_refused_on_every_device(statement, device):
    tensor = tc.as_read_only_tensor(tc.array(VALUES, device=device))
    assert_refused(statement, tensor, tc.ReadOnlyError)


@pytest.mark.parametrize("statement", WRITES + HOST_WRITES)
def test_writes_are_refused_whatever_the_memory(statement, host_tensor):
    assert_refused(statement, host_tensor, tc.ReadOnlyError)


@pytest.mark.parametrize("statement", REFUSED_ELSEWHERE)
def test_there_is_no_way_round(statement, host_tensor):
    assert_refused(statement, host_tensor, (AttributeError, BufferError, TypeError, ValueError))


@pytest.mark.parametrize("statement", WRITES + HOST_WRITES)
def test_the_refused_writes_are_valid_for_a_writable_tensor(statement):
    tensor = tc.array(VALUES)
    exec(statement, names_for(tensor))
    assert tensor.flags.writeable


def test_views_are_read_only_and_constant(device):
    tensor = tc.read_only_tensor(VALUES, device=device)
    for expression in VIEWS:
        view = eval(expression, names_for(tensor))
        assert type(view) is tc.ReadOnlyTensor, expression
        assert view.is_constant, expression


def test_views_that_numpy_makes_are_read_only(host_tensor):
    for expression in HOST_VIEWS:
        assert type(eval(expression, names_for(host_tensor))) is tc.ReadOnlyTensor, expression


def test_no_attribute_or_referent_reaches_writable_memory():
    owner = VALUES.copy()
    tensor = tc.as_read_only_tensor(owner)
    reached = [tensor, tensor.storage, tensor.numpy(), tensor.data]
    for _ in range(2):
        for holder in list(reached):
            reached += gc.get_referents(holder)
            names = [name for name in dir(holder) if name[0] != "_" or "array" in name]
            attributes = [getattr(holder, name, None) for name in names if name != "mT"]
            kinds = (tc.Tensor, tc.Storage, np.ndarray, memoryview)
            reached += [value for value in attributes if isinstance(value, kinds)]
    arrays = [np.asarray(x) for x in reached if isinstance(x, (tc.Tensor, np.ndarray, memoryview))]
    shared = [array for array in arrays if np.shares_memory(array, owner)]
    assert len(shared) > 10
    assert not any(array.flags.writeable for array in shared)


def test_results_in_new_memory_are_ordinary(device):
    t = tc.read_only_tensor(VALUES, device=device)
    for result in (t + 1, +t, t @ t, t.sum(0), t.copy(), t.clone(), t.T.ravel(), tc.array(t)):
        assert type(result) is tc.Tensor
        assert not result.is_constant
        result.fill(0)
    for kept in (t.clone(preserve_read_only=True), copy.copy(t), copy.deepcopy(t)):
        assert type(kept) is tc.ReadOnlyTensor
    assert_equal(t, VALUES)


def test_an_old_dlpack_consumer_gets_a_copy():
    class Old:
        def __dlpack__(self):
            return tensor.__dlpack__()

    tensor = tc.read_only_tensor(VALUES)
    assert tc.from_dlpack(Old()).data_ptr != tensor.data_ptr


def test_the_owner_of_a_shared_tensor_may_still_write(device):
    owner = tc.zeros(2, device=device)
    shared, constant = tc.as_read_only_tensor(owner), tc.read_only_tensor(owner)
    owner += 1
    assert (shared.tolist(), shared.is_constant) == ([1, 1], False)
    assert (constant.tolist(), constant.is_constant) == ([0, 0], True)
    assert tc.read_only_tensor(shared).is_constant


@pytest.mark.parametrize("protect", [tc.as_read_only_tensor, tc.read_only_tensor])
def test_any_data_dtype_and_device(protect, device):
    sources = [2, [2], np.float32(2), np.array([2], ">i4"), tc.ones(2).sum(), b"\2"]
    for source in [*sources, tc.DynamicTensor([2])]:
        assert type(protect(source)) is tc.ReadOnlyTensor
        tensor = protect(source, dtype=tc.int16, device=device)
        assert type(tensor) is tc.ReadOnlyTensor
        assert (tensor.item(), tensor.dtype, tensor.device) == (2, tc.int16, tc.Device(device))


def test_a_constant_never_shares_memory_with_a_container():
    class Rows(list):
        def __array__(self, dtype=None, copy=None):
            return memory

    memory = np.zeros(2)
    constant = tc.read_only_tensor(Rows())
    memory += 1
    assert constant.tolist() == [0, 0]


@pytest.mark.parametrize("protect", [tc.as_read_only_tensor, tc.read_only_tensor])
def test_containers_give_their_own_view(protect):
    class Container:
        def get_read_only_view(self):
            return "view"

    assert protect(Container()) == "view"
    for option in ({"dtype": tc.float32}, {"device": "cpu"}):
        with pytest.raises(ValueError, match="Container gives its own read-only view"):
            protect(Container(), **option)
