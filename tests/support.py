"""What all tests share: dtypes, seeded data, layouts, and comparison with NumPy."""

import math
import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import ml_dtypes
import numpy as np
import pytest

import tensorcore as tc
from tensorcore._cpu.threads import always_share_work

BOOL = np.dtype(bool)
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{sign}int{bits}") for bits in (8, 16, 32, 64) for sign in ("", "u")]
FLOATS = [np.dtype("float16"), BFLOAT16, np.dtype("float32"), np.dtype("float64")]
COMPLEXES = [np.dtype("complex64"), np.dtype("complex128")]
DTYPES = [BOOL, *INTEGERS, *FLOATS, *COMPLEXES]
NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]

# For tests that NumPy 2.2 cannot referee: its ** has shortcuts with other dtypes, its from_dlpack
# is always read-only, and it only warns about some uses of scalars that are errors now.
needs_recent_numpy = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="an older NumPy is no reference for this"
)

LAYOUTS = ["c", "f", "permuted", "stepped", "reversed", "padded", "offset"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_array(rng, shape, dtype):
    """Integers over their whole range, or floats of a few units, in C order."""
    dtype = np.dtype(dtype)
    if dtype == BOOL:
        return np.asarray(rng.random(shape) < 0.5)
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        return np.asarray(rng.integers(info.min, info.max, shape, dtype, endpoint=True))
    values = rng.normal(0, 3, shape)
    if dtype in COMPLEXES:
        values = values + 1j * rng.normal(0, 3, shape)
    return np.asarray(values).astype(dtype)


def to_tensor(values, layout="c", device="cpu"):
    """A writable tensor of these values in new memory, laid out in one of the LAYOUTS."""
    values = np.asarray(values)
    ndim = values.ndim
    order = list(range(ndim))  # the axes from the slowest in memory to the fastest
    if layout == "f":
        order.reverse()
    elif layout == "permuted":
        order = order[-1:] + order[:-1]
    shape = [values.shape[axis] for axis in order]
    key = [slice(None, None, -1 if layout == "reversed" else 1)] * ndim
    if ndim and layout == "stepped":
        shape[-1], key[-1] = 2 * shape[-1], slice(None, None, 2)
    elif ndim and layout == "padded":
        shape[-1], key[-1] = shape[-1] + 3, slice(1, -2)
    skipped = int(layout == "offset")

    def view(memory):
        return memory[skipped:].reshape(shape)[(*key, ...)].transpose(np.argsort(order).tolist())

    memory = np.ones(math.prod(shape) + skipped, values.dtype)
    view(memory)[...] = values
    return view(tc.asarray(memory, device=device))


def to_numpy(tensor):
    """A copy of a tensor's values, from any device."""
    assert isinstance(tensor, tc.Tensor), type(tensor)
    return np.array(tensor.to_device("cpu").numpy())


def widened(array):
    """Floats in double precision, which holds them exactly; other dtypes as they are."""
    return array.astype(np.float64) if array.dtype in FLOATS else array


def _paired(tensor, expected):
    actual, expected = to_numpy(tensor), np.asarray(expected)
    assert actual.dtype == expected.dtype, f"dtype {actual.dtype}, expected {expected.dtype}"
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    return actual, expected


def assert_equal(tensor, expected, *, signed_zeros=False):
    """The same shape, dtype and values, where NaN equals NaN."""
    actual, expected = _paired(tensor, expected)
    for part in (np.real, np.imag) if actual.dtype in COMPLEXES else (widened,):
        with np.errstate(all="ignore"):
            left, right = part(actual), part(expected)
        if not np.array_equal(left, right, equal_nan=True):
            np.testing.assert_array_equal(left, right)
        if signed_zeros:
            np.testing.assert_array_equal(
                np.signbit(left) & (left == 0), np.signbit(right) & (right == 0), "sign of zero"
            )


def assert_close(tensor, expected, *, ulps=4, atol=0.0):
    """As assert_equal, but floats may differ by `ulps` epsilons, relatively, plus `atol`."""
    actual, expected = _paired(tensor, expected)
    if actual.dtype not in FLOATS + COMPLEXES:
        np.testing.assert_array_equal(actual, expected)
        return
    info = ml_dtypes.finfo(actual.dtype)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            widened(actual),
            widened(expected),
            rtol=ulps * float(info.eps),
            atol=atol + ulps * float(info.smallest_subnormal),
        )


@contextmanager
def threads(count):
    """All but the smallest jobs run on exactly this many threads, however busy the machine is."""
    before = tc.get_num_threads()
    tc.set_num_threads(count)
    always_share_work(True)
    try:
        yield
    finally:
        always_share_work(False)
        tc.set_num_threads(before)


def run_python(code, **variables):
    """What `code` prints in a new interpreter. A variable given as None is unset there."""
    environment = {key: text for key, text in (os.environ | variables).items() if text is not None}
    command = [sys.executable, "-c", textwrap.dedent(code)]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, f"exit status {process.returncode}\n{process.stderr}"
    return process.stdout.strip()
