"""How products are handed to cuBLAS. Without a GPU, the simulated driver stands in for it too."""

import pytest

from support import run_python

STAND_IN = """
from types import SimpleNamespace
from cuda import pathfinder
load = pathfinder.load_nvidia_dynamic_lib
pathfinder.load_nvidia_dynamic_lib = (
    lambda name: SimpleNamespace(abs_path="libcuda.so.1") if name == "cublas" else load(name)
)
"""
PRODUCTS = """
import itertools, numpy as np, tensorcore as tc
from tensorcore._cuda.backend import context_for

rng = np.random.default_rng(0)
for dtype, orders in itertools.product(["float32", "float64"], itertools.product("CF", repeat=3)):
    def stack(height, width, order):
        shape = (3, width + 2, height + 1) if order == "F" else (3, height + 1, width + 2)
        x = tc.asarray(rng.integers(-9, 9, shape), dtype, "cuda")
        return (x.mT if order == "F" else x)[:, 1:, 2:]

    a, b, out = stack(70, 65, orders[0]), stack(65, 61, orders[1]), stack(70, 61, orders[2])
    with tc.cuda.Stream():
        for left, right in [(a, b), (a, b[1]), (a[2], b), (a.copy(), b[0])]:
            expected = np.array(left.tolist()) @ np.array(right.tolist())
            assert tc.matmul(left, right, out=out).tolist() == expected.tolist()
print(any(module == "matmul" for module, _ in context_for("cuda").kernels))
"""


@pytest.mark.parametrize("enabled", ["1", pytest.param("0", marks=pytest.mark.large)])
def test_every_order_of_rows_and_columns(request, enabled):
    code = PRODUCTS if request.config.option.gpu else STAND_IN + PRODUCTS
    ran_own_kernel = run_python(code, TENSORCORE_CUBLAS=enabled)
    assert ran_own_kernel == str(enabled == "0")
