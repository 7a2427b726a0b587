"""Every piece of code in the right-hand columns of docs/coming-from.md does what its row says."""

import math
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tensorcore as tc

PAGE = Path(__file__).parents[1] / "docs" / "coming-from.md"
T, U = np.array([[1.0, -2.0], [3.0, 4.0]]), np.array([[1.0, 2.0], [2.0, 8.0]])

# Code that must give what it gives for NumPy's arrays.
AS_NUMPY = """t + u; t - u; t * u; t / u; t // u; t @ u; t ** n; abs(t); t.mean(); str(t)
t < u; t <= u; t > u; t >= u; t[...]; t.shape; t.size; t.dtype; t.reshape(shape); t.astype(dtype)
t.ravel().tolist(); t.sum(axis=tuple(range(dim, t.ndim))); t.data; tc.permute_dims(t, axes)
tc.asarray(data).reshape(shape); tc.array(data).reshape(shape); tc.full(shape, value)
tc.zeros(shape); tc.zeros(shape, device="cpu"); tc.linalg.vector_norm(t)
tc.isclose(t, u, rtol=0, atol=tol); tc.array_equal(t, u)"""

# The rest, each with what must be true of its result `r`, or of the other names afterwards.
CHECKS = {
    "tc.ReadOnlyTensor": "issubclass(r, tc.Tensor)",
    "tc.as_read_only_tensor(t)": "type(r) is tc.ReadOnlyTensor and r.data_ptr == t.data_ptr",
    "tc.read_only_tensor(t)": "r.is_constant and r.tolist() == t.tolist()",
    "t.clone(preserve_read_only=True)": "r.tolist() == t.tolist() and r.data_ptr != t.data_ptr",
    "t.clone()": "r.tolist() == t.tolist() and r.data_ptr != t.data_ptr",
    "t.numpy()": "r.ctypes.data == t.data_ptr",
    "tc.ReadOnlyError": "issubclass(r, TypeError)",
    "tc.from_shape_fn(shape, fn)": "r.tolist() == [[0], [1], [2], [3]]",
    "t.storage": "r.nbytes == 32",
    "t.layout.strides": "r == (2, 1)",
    "with tc.use_allocator(a): ...": "r.storage.allocator is a",
    "t.data_ptr": "r == np.asarray(t).ctypes.data",
    "t.get(index)": "r == 3",
    "t.layout.offset_of(index)": "r == 2",
    "t.layout.index_of(offset)": "r == (0, 1)",
    "tc.map(fn, t)": "r.tolist() == t.tolist()",
    "tc.map(fn, t, u)": "r.tolist() == [[2, 0], [5, 12]]",
    "pickle.dumps(t)": "pickle.loads(r).tolist() == t.tolist()",
    "tc.save(path, t)": "np.load(path).tolist() == t.tolist()",
    "tc.load(path)": "r.tolist() == u.tolist()",
    'tc.zeros(shape, device="cuda")': "r.needs_mapping and r.tolist() == [[0]] * 4",
    "tc.Layout(shape)": "r.shape == shape",
    "t.fill(value)": "t.tolist() == [[7, 7], [7, 7]]",
    "t.fill_random()": "abs(t).max() <= 1 and len(set(t.ravel().tolist())) == 4",
    "t.copy_from(data)": "t.tolist() == [[0, 1], [2, 3]]",
    "t[...] = u": "t.tolist() == u.tolist()",
    "t += u": "t.tolist() == [[2, 0], [5, 12]]",
    "print(t)": "capsys.readouterr().out == f'{t.numpy()}\\n'",
    "print(t[index])": "capsys.readouterr().out == '3.0\\n'",
    "t.layout.span * t.itemsize": "r == 32",
    "t.layout.offset_of(index) * t.itemsize": "r == 16",
    "q.scale": "r == 0.5",
    "q.zero_point": "r == 3",
    "t.layout.has_padding": "r is False and t[:, 0].layout.has_padding",
    "t.is_subtensor": "r is False and t[0].is_subtensor",
    "t.is_constant": "r is False",
    "t.is_dynamic": "r is False and d.is_dynamic",
    "t.needs_mapping": "r is False",
    "tc.DynamicTensor(t)": "r.is_dynamic and r.data_ptr == t.data_ptr",
    "d.resize(shape)": "d.tolist() == [[1], [1], [0], [0]]",
    "d.release()": "d.capacity == 0",
    "tc.Arena(nbytes)": "len(r.allocate(64, 64)) == 64",
    "with t.access() as host: ...": "host.tolist() == t.tolist()",
    "t.copy_from(data, blocking=False)": "r.wait() or t.tolist() == [[0, 1], [2, 3]]",
    "t.copy_to(data, blocking=False)": "r.wait() or data.tolist() == [1, -2, 3, 4]",
}
CPP_CHECKS = {
    "TensorView<float, 2>(span, {2, 3}, Order::F, device)": "r.stride(1) == 2 && r.device() == 1",
    "v(1, 2)": "r == 5",
    "v.slice(All{}, Range{1, 3})": "r.size() == 4 && r(1, 0) == 4",
    "v.shape(0)": "r == 2",
    "v.stride(0)": "r == 3",
    "v.size()": "r == 6",
    "v.values()": "r.data() == data && r.size() == 6",
    "v.device()": "r == -1",
    "v.is_contiguous()": "r",
    "v.is_c_contiguous()": "r",
    "v.is_f_contiguous()": "!r",
    "v.rank": "r == 2",
    "v.value_size": "r == 4",
}


def code_on_the_page():
    tables = PAGE.read_text().partition("## EvoTorch")[2]
    cells = re.findall(r"^\|.*\|(.*)\|$", tables, re.MULTILINE)
    return sorted({code for cell in cells for code in re.findall("`(.*?)`", cell)})


def names_for(xp):
    return {
        **{"tc": xp, "np": np, "pickle": pickle, "t": xp.array(T), "u": xp.array(U)},
        **{"data": np.arange(4.0), "shape": (4, 1), "index": (1, 0), "axes": (1, 0), "value": 7},
        **{"offset": 1, "dim": 1, "n": 2, "tol": 1, "nbytes": 64, "dtype": "int8"},
    }


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, marks=[pytest.mark.cuda] * ("cuda" in code))
        for code in code_on_the_page()
        if code not in CPP_CHECKS
    ],
)
def test_python(code, tmp_path, capsys):
    names = names_for(tc)
    if code in re.split("; |\n", AS_NUMPY):
        found, expected = eval(code, names), eval(code, names_for(np))
        np.testing.assert_array_equal(np.asarray(found), np.asarray(expected), strict=True)
        return
    np.save(tmp_path / "t.npy", U)
    names |= {"path": tmp_path / "t.npy", "capsys": capsys, "fn": lambda *x: np.sum(x)}
    names |= {"a": tc.Arena(64), "d": tc.DynamicTensor(tc.ones(2))}
    names["q"] = tc.QuantizedTensor(tc.ones(2, tc.int8), 0.5, 3)
    is_statement = code.startswith(("with ", "t[...] =", "t +="))
    exec(code.replace(": ...", ": r = t + 1") if is_statement else f"r = {code}", names)
    assert eval(CHECKS[code], names)


def test_cpp(tmp_path):
    assert set(CPP_CHECKS) <= set(code_on_the_page())
    checks = [f"{{ auto r = {code}; assert({check}); }}" for code, check in CPP_CHECKS.items()]
    source = f"""
        #include <cassert>
        #include <tensorcore/tensor_view.hpp>
        using namespace tensorcore;
        float data[] = {{0, 1, 2, 3, 4, 5}};
        Span<float> span(data, 6);
        TensorView<float, 2> v(span, {{2, 3}});
        int device = 1;
        int main() {{ {" ".join(checks)} }}
    """
    command = ["g++", "-std=c++17", f"-I{tc.get_include()}", "-xc++", "-", "-o", tmp_path / "rows"]
    subprocess.run(command, input=source, text=True, check=True)
    assert subprocess.run(tmp_path / "rows").returncode == 0


def test_the_differences_from_numpy():
    total = tc.ones(3, tc.int64).sum()
    assert (type(total.item()), hash(total), [0] * total) == (int, 3, [0, 0, 0])
    assert tc.full((10**6, 2), 0.1, tc.float32).sum(0).tolist() == pytest.approx([1e5] * 2, 2e-6)
    assert tc.asarray([-3, 300, math.nan]).astype(tc.uint8).tolist() == [0, 255, 0]
    assert tc.asarray(math.inf) // 2 == math.inf
    assert tc.ones(1) / 0 == math.inf
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        tc.ones(1) / 0
    swapped = np.zeros(1, ">i4")
    tc.add(tc.asarray(swapped), 1, out=swapped)
    assert swapped == 1
    assert not tc.asarray(np.broadcast_arrays([1], [1, 2])[0].view()).flags.writeable
    with pytest.raises(ValueError, match="32"):
        tc.ones((1,) * 33)
    assert not isinstance(total, np.ndarray)
