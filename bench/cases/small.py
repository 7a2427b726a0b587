"""Call overhead: tensors of 10 to 1,000 elements, through every kind of spelling."""

from bench.case import Case, Spelling

TEN = "a = rand(10, 'float64'); b = rand(10, 'float64')"
MATRIX = "a = rand((8, 12)); b = rand((8, 12)); row = rand(12)"
THOUSAND = "a = rand(1000); b = rand(1000); i = rand(1000, 'int32')"

CASES = [
    # Operators
    Case("a + b, 10", TEN, "a + b"),
    Case("a * 2.5, 10", TEN, "a * 2.5"),
    Case("a += b, 10", TEN, "a += b; a"),
    Case("a < b, 8x12", MATRIX, "a < b"),
    Case("a - row, 8x12", MATRIX, "a - row"),
    Case("a / b, 1000", THOUSAND, "a / b"),
    Case("float32 + int32, 1000", THOUSAND, "a + i", torch="a.double() + i"),
    Case("a[3] * b[4]", TEN, "a[3] * b[4]"),
    # Functions
    Case("exp, 10", TEN, "xp.exp(a)"),
    Case("maximum, 8x12", MATRIX, "xp.maximum(a, b)"),
    Case("add with out, 8x12", MATRIX, "xp.add(a, row, out=b)"),
    Case("where, 8x12", f"{MATRIX}; mask = a > b", "xp.where(mask, a, b)"),
    Case("zeros, 4x4", "", "xp.zeros((4, 4))", torch="xp.zeros((4, 4), dtype=xp.float64)"),
    Case("arange, 100", "", "xp.arange(100)"),
    # Methods
    Case("sum, 10", TEN, "a.sum()"),
    Case("max, 1000", THOUSAND, "a.max()"),
    Case("mean of columns, 8x12", MATRIX, "a.mean(0)"),
    Case("astype, 8x12", MATRIX, "a.astype(xp.float64)", torch="a.double()"),
    Case("copy, 8x12", MATRIX, "a.copy()", torch="a.clone()"),
    # Views and elements
    Case("a[1:5, ::2]", MATRIX, "a[1:5, ::2]"),
    Case("a[3]", MATRIX, "a[3]"),
    Case("a[2, 3]", MATRIX, "a[2, 3]"),
    Case("a[2, 3] = 1.5", MATRIX, "a[2, 3] = 1.5; a"),
    Case("a.T", MATRIX, "a.T"),
    Case("reshape", MATRIX, "a.reshape(4, 24)"),
    # Through NumPy
    Case("np.add, 10", TEN, "np.add(a, b)", torch="xp.add(a, b)", net_of_dispatch=True),
    Case("np.sqrt, 1000", THOUSAND, "np.sqrt(a)", torch="xp.sqrt(a)", net_of_dispatch=True),
    Case("np.sum, 8x12", MATRIX, "np.sum(a, axis=1)", torch="xp.sum(a, 1)", net_of_dispatch=True),
    Case(
        "array + tensor, 10",
        TEN,
        "a + b",
        setup="a = np.asarray(a)",
        torch=Spelling("torch", "a + b"),
        net_of_dispatch=True,
    ),
]
