"""One element-wise operation on contiguous operands, from the L2 cache to main memory."""

from bench.case import Case


def pair(size: int, dtype: str = "float32", other: str = "") -> str:
    return f"a = rand({size}, {dtype!r}); b = rand({size}, {other or dtype!r})"


CASES = [
    Case("a + b, 30k float32", pair(30_011), "a + b"),
    Case("a + b, 300k float64", pair(300_007, "float64"), "a + b"),
    Case("a * b, 3M float32", pair(3_000_017), "a * b"),
    Case("a * b, 120 MB float32", pair(30_000_001), "a * b"),
    Case("a += b, 5M float32", pair(5_000_011), "a += b; a"),
    Case("a * 2.5, 1M float64", "a = rand(1_000_003, 'float64')", "a * 2.5"),
    Case("a / b, 1M float32", pair(1_000_003), "a / b"),
    Case("a < b, 2M float64", pair(2_000_003, "float64"), "a < b"),
    Case("a ** 3, 1M float32", "a = rand(1_000_003)", "a ** 3"),
    Case("a ** b, 200k float64", pair(200_003, "float64"), "a ** b"),
    Case("exp, 1M float32", "a = normal(1_000_003)", "xp.exp(a)"),
    Case("log, 1M float64", "a = rand(1_000_003, 'float64')", "xp.log(a)"),
    Case("sin, 100k float64", "a = normal(100_003, 'float64')", "xp.sin(a)"),
    Case("tanh, 4M float32", "a = normal(4_000_037)", "xp.tanh(a)"),
    Case("clip, 2M float32", "a = normal(2_000_003)", "xp.clip(a, -1, 1)"),
    Case("where, 2M float32", f"{pair(2_000_003)}; mask = a > b", "xp.where(mask, a, b)"),
    Case("a // 7, 1M int32", "a = rand(1_000_003, 'int32', -999, 999)", "a // 7"),
    Case("a ^ b, 10M uint8", pair(10_000_019, "uint8"), "a ^ b"),
    Case("a * b, 1M float16", pair(1_000_003, "float16"), "a * b"),
    Case("a + b, 1M bfloat16", pair(1_000_003, "bfloat16"), "a + b"),
    Case("a * b, 500k complex64", pair(500_009, "complex64"), "a * b"),
    Case("float32 + float64, 1M", pair(1_000_003, "float32", "float64"), "a + b"),
    Case("uint8 * float32, 4M", pair(4_000_037, "uint8", "float32"), "a * b"),
    Case(
        "uint8 to float32, 6M",
        "a = rand(6_000_011, 'uint8')",
        "a.astype(xp.float32)",
        torch="a.float()",
    ),
    Case("copy, 100 MB", "a = rand(25_000_009)", "a.copy()", torch="a.clone()"),
]
