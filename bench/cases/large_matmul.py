"""Products that keep the multipliers busy, where the aim is to match a tuned BLAS."""

from bench.case import Case
from bench.cases.matmul import product

CASES = [
    product("500x500", (500, 500), (500, 500), "float32"),
    product("1500x1500", (1500, 1500), (1500, 1500), "float32"),
    product("1200x1200, transposed", (1200, 1200), (1200, 1200), "float64", "a.T @ b"),
    product("500x500", (500, 500), (500, 500), "complex128"),
    product("4000x768 by a layer", (4000, 768), (768, 768), "float32", "a @ b.T"),
    Case("Gram matrix of 20k x 300, float64", "a = rand((20_011, 300), 'float64')", "a.T @ a"),
    Case(
        "1500x1500, int8 into int32",
        "a, b = rand((1500, 1500), 'int8', -128, 128), rand((1500, 1500), 'int8', -128, 128)",
        "xp.matmul(a, b, dtype=xp.int32)",
        numpy=None,
        torch="xp._int_mm(a, b)",
    ),
]
