import runpy
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensorcore as tc
from support import run_python

SOURCE = """
using tensorcore::TensorView;

template <class T>
__global__ void scale(TensorView<T, 2> out, TensorView<const T, 2> x, T factor) {
    auto row = x.slice(blockIdx.x);
    if (threadIdx.x < row.size()) out(blockIdx.x, threadIdx.x) = row(threadIdx.x) * factor;
}

struct Pair { int first; float second; };

extern "C" __global__ void record(double* out, TensorView<const short, 0> one, signed char small,
                                  bool flag, Pair pair, unsigned long long large) {
    extern __shared__ double staged[];
    double values[] = {one() + 0.0, small + 0.0, flag + 0.0, pair.first + 0.0, pair.second,
                       large + 0.0, one.device() + 0.0};
    if (threadIdx.x == 0)
        for (int i = 0; i < 7; ++i) staged[i] = values[i];
    __syncthreads();
    out[threadIdx.x] = staged[threadIdx.x];
}
"""
scale = tc.cuda.Kernel(SOURCE, "scale<float>")
record = tc.cuda.Kernel(SOURCE, "record")


def test_views_arrive_with_their_strides():
    values = np.arange(60, dtype=np.float32).reshape(6, 10)
    out = tc.zeros((5, 6), dtype=tc.float32, device="cuda")
    scale(6, 32, out.T, tc.read_only_tensor(values, device="cuda")[::-1, ::2], 2)
    assert_array_equal(out.to_device("cpu").numpy().T, values[::-1, ::2] * 2)


@pytest.mark.parametrize("shared_bytes", [56, 60_000])
def test_pointers_numbers_structs_and_shared_memory(shared_bytes):
    out, one = tc.empty(7, device="cuda"), tc.asarray(9, dtype=tc.int16, device="cuda")
    pair = struct.pack("if", 4, 0.5)
    record(1, (7,), out, one, -3, True, pair, 2**63, shared_bytes=shared_bytes)
    assert out.tolist() == [9, -3, 1, 4, 0.5, 2**63, 0]
    with pytest.raises(OverflowError, match="argument 3: 200 does not fit int8"):
        record(1, 7, out, one, 200, True, pair, 0)
    with pytest.raises(TypeError, match="argument 3 must be int8, not float"):
        record(1, 7, out, one, 1.5, True, pair, 0)
    with pytest.raises(ValueError, match="argument 5 takes 8 bytes, not 4"):
        record(1, 7, out, one, 0, True, pair[:4], 0)
    with pytest.raises(ValueError, match="must be C-contiguous"):
        record(1, 7, out[::-1], one, 0, True, pair, 0)


def test_wrong_arguments_raise_before_the_launch():
    x = tc.ones((2, 3), dtype=tc.float32, device="cuda")
    for error, message, arguments in [
        (TypeError, "argument 2 must be float32, not float64", (x, x.astype(tc.float64), 2)),
        (ValueError, r"argument 2 must have 2 axes, not shape \(3,\)", (x, x[0], 2)),
        (tc.ReadOnlyError, "argument 1", (tc.as_read_only_tensor(x), x, 2)),
        (tc.DeviceError, "argument 2 is on cpu", (x, x.to_device("cpu"), 2)),
        (TypeError, "argument 2 must be a tensor, not NoneType", (x, None, 2)),
        (TypeError, "expected 3 arguments, got 2", (x, x)),
    ]:
        with pytest.raises(error, match=message):
            scale(2, 3, *arguments)
    with pytest.raises(ValueError, match="the grid must be"):
        scale(-1, 3, x, x, 2)
    with pytest.raises(tc.DeviceError, match="block 2048"):
        scale(2, 2048, x, x, 2)
    scale(0, 3, x, x, 2)
    assert x.sum() == 6


def test_compile_error_names_the_users_line():
    with pytest.raises(tc.cuda.CompileError, match=r"kernel.cu\(2\).*undeclared_name"):
        tc.cuda.Kernel("\n__global__ void f() { undeclared_name(); }", "f").compile()
    with pytest.raises(tc.cuda.CompileError, match="absent"):
        tc.cuda.Kernel(SOURCE, "absent").compile()


def test_example(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "cuda_kernel.py")
    assert "NumPy agrees" in capsys.readouterr().out


def test_compiling_keeps_the_locale():
    run_python("""
        import locale
        from tensorcore._cuda.signatures import installed_compiler

        before = locale.setlocale(locale.LC_ALL, "C.UTF-8")
        installed_compiler().compile("__global__ void f() {}", "f.cu", "compute_75", [])
        assert locale.setlocale(locale.LC_ALL) == before
        assert locale.getencoding() == "UTF-8"
    """)
