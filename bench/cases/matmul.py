"""Small, batched, skinny, matrix-vector, half-precision and integer products."""

from bench.case import Case


def product(
    name: str, left: tuple[int, ...], right: tuple[int, ...], dtype: str, code: str = "a @ b"
) -> Case:
    inputs = f"a, b = rand({left}, '{dtype}'), rand({right}, '{dtype}')"
    return Case(f"{name}, {dtype}", inputs, code)


CASES = [
    product("3x3", (3, 3), (3, 3), "float64"),
    product("4x4 by a vector", (4, 4), (4,), "float32"),
    product("dot of 100", (100,), (100,), "float64", "a.dot(b)"),
    product("30x30", (30, 30), (30, 30), "float64"),
    product("127x127 by a transpose", (127, 127), (127, 127), "float32", "a @ b.T"),
    product("20x20", (20, 20), (20, 20), "complex128"),
    product("batch of 20k 3x3", (20_011, 3, 3), (20_011, 3, 3), "float64"),
    product("batch of 20k 4x4 by vectors", (20_011, 4, 4), (20_011, 4, 1), "float32"),
    product("batch of 1000 17x17", (1000, 17, 17), (1000, 17, 17), "float32"),
    product("attention scores", (8, 12, 100, 64), (8, 12, 100, 64), "float32", "a @ b.mT"),
    product("batch by one matrix", (200, 30, 48), (48, 96), "float32"),
    product("1M points by 3x3", (1_000_003, 3), (3, 3), "float32", "a @ b.T"),
    product("moments of 500k points", (500_009, 5), (500_009, 5), "float64", "a.T @ b"),
    product("8 rows by a layer", (8, 1024), (1000, 1024), "float32", "a @ b.T"),
    product("matrix by vector", (2003, 1999), (1999,), "float32"),
    product("vector by matrix", (2003,), (2003, 1999), "float64"),
    product("rows of 12 by a vector", (100_003, 12), (12,), "float32"),
    product("dot of 2M", (2_000_003,), (2_000_003,), "float32"),
    product("rows of 3, vecdot", (200_003, 3), (200_003, 3), "float64", "xp.linalg.vecdot(a, b)"),
    product("matrix by vector", (2003, 1999), (1999,), "float16"),
    product("200x200", (200, 200), (200, 200), "int64"),
    product("matrix by vector", (1003, 999), (999,), "int32"),
]
