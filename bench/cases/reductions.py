"""Reductions over all, outer, inner, short and several axes."""

from bench.case import Case

MATRIX = "a = rand((2003, 1999))"
POINTS = "a = rand((1_000_003, 3), 'float64')"
BATCH = "a = rand((16, 61, 56, 56))"

CASES = [
    Case("sum, 30k float32", "a = rand(30_011)", "a.sum()"),
    Case("sum, 1M float64", "a = rand(1_000_003, 'float64')", "a.sum()"),
    Case("sum, 120 MB float32", "a = rand(30_000_001)", "a.sum()"),
    Case("sum, 8M uint8", "a = rand(8_000_009, 'uint8')", "a.sum()"),
    Case("mean, 2M float16", "a = rand(2_000_003, 'float16')", "a.mean()"),
    Case("sum, every other of 4M", "a = rand(4_000_037)[::2]", "a.sum()"),
    Case("sum of columns", MATRIX, "a.sum(0)"),
    Case("sum of rows", MATRIX, "a.sum(1)"),
    Case("sum of rows of 3", POINTS, "a.sum(1)"),
    Case("mean of 3 columns", POINTS, "a.mean(0)"),
    Case("mean per channel, NCHW", BATCH, "a.mean((0, 2, 3))"),
    Case("max, 4M float32", MATRIX, "a.max()"),
    Case("max of columns", MATRIX, "a.max(0)", torch="a.amax(0)"),
    Case(
        "min of rows of 10, int32",
        "a = rand((200_003, 10), 'int32')",
        "a.min(1)",
        torch="a.amin(1)",
    ),
    Case("argmax, 4M float32", MATRIX, "a.argmax()"),
    Case("argmin of columns", MATRIX, "a.argmin(0)"),
    Case("argmax of rows of 10", "a = rand((200_003, 10))", "a.argmax(1)"),
    Case(
        "var, 2M float64", "a = rand(2_000_003, 'float64')", "a.var()", torch="a.var(correction=0)"
    ),
    Case("std of columns", MATRIX, "a.std(0)", torch="a.std(0, correction=0)"),
    Case("std of rows, transposed", MATRIX, "a.T.std(1)", torch="a.T.std(1, correction=0)"),
    Case("norm of rows of 128", "a = rand((20_011, 128))", "xp.linalg.vector_norm(a, axis=1)"),
    Case("prod of rows of 3", POINTS, "a.prod(1)"),
    Case("any of rows, sparse", "a = rand((4001, 1999)) > 1.9999", "a.any(1)"),
]
