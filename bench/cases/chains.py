"""Several operations in a row, written plainly, with no fusion on any side."""

from bench.case import Case

GELU = "0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))"
SOFTMAX = "e = xp.exp(x - xp.{}(x, axis=1, keepdims=True)); e / e.sum(axis=1, keepdims=True)"
LAYER_NORM = """
centred = x - x.mean(axis=1, keepdims=True)
centred / xp.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-5) * gain + bias
"""
HAVERSINE = """
h = xp.sin((lat - 0.7) / 2) ** 2 + 0.76 * xp.cos(lat) * xp.sin((lon - 0.2) / 2) ** 2
12742 * xp.asin(xp.sqrt(h))
"""
STENCIL = "0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])"

CASES = [
    Case("a * b + c, 100", "a, b, c = rand((3, 100), 'float64')", "a * b + c"),
    Case("a * b + c, 100k", "a, b, c = rand((3, 100_003), 'float64')", "a * b + c"),
    Case("2 * a + 3 * b, 100 MB", "a, b = rand((2, 25_000_009))", "2 * a + 3 * b"),
    Case("polynomial, 1M", "x = rand(1_000_003)", "((0.3 * x + 1.5) * x - 2) * x + 7"),
    Case("GELU, 2M", "x = normal(2_000_003)", GELU),
    Case("sigmoid, 20k", "x = normal(20_011)", "1 / (1 + xp.exp(-x))"),
    Case(
        "softmax, 1000 wide",
        "x = normal((2003, 1000))",
        SOFTMAX.format("max"),
        torch=SOFTMAX.format("amax"),
    ),
    Case(
        "layer norm, 768 wide", "x = normal((1024, 768)); gain, bias = rand((2, 768))", LAYER_NORM
    ),
    Case("haversine, 300k", "lat, lon = rand((2, 300_007), 'float64', -1, 1)", HAVERSINE),
    Case("five-point stencil", "u = rand((1001, 1001), 'float64')", STENCIL),
    Case("mean squared error, 3M", "a, b = rand((2, 3_000_017))", "((a - b) ** 2).mean()"),
    Case("count in a range, 3M", "x = normal(3_000_017)", "((x > -1) & (x < 1)).sum()"),
    Case(
        "nearest of 16 centres",
        "p = rand((20_011, 1, 3)); c = rand((16, 3))",
        "((p - c) ** 2).sum(2).argmin(1)",
    ),
]
