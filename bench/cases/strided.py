"""Transposed, stepped, reversed and broadcast operands, and short rows."""

from bench.case import Case

SQUARE = "a = rand((1531, 1531)); b = rand((1531, 1531))"
IMAGE = "a = rand((1080, 1920, 3)); v = rand(3)"
TABLE = "a = rand((2003, 997), 'float64'); row = rand(997, 'float64')"


def packed(name: str, inputs: str, view: str) -> Case:
    return Case(name, inputs, f"xp.ascontiguousarray({view})", torch=f"{view}.contiguous()")


CASES = [
    packed("transposed copy, 9 MB", SQUARE, "a.T"),
    packed("transposed copy, 134 MB", "a = rand((4096, 4096), 'float64')", "a.T"),
    packed("transposed copy, 200x150", "a = rand((200, 150))", "a.T"),
    packed("HWC to CHW, uint8", "a = rand((1080, 1920, 3), 'uint8')", "xp.moveaxis(a, 2, 0)"),
    packed("NCHW to NHWC", "a = rand((8, 61, 56, 56))", "xp.moveaxis(a, 1, 3)"),
    packed("every other row and column", IMAGE, "a[::2, ::2]"),
    Case("mirror an image", IMAGE, "a[:, ::-1].copy()", torch="a.flip(1)"),
    Case("a + b.T", SQUARE, "a + b.T"),
    Case("a.T * b.T", SQUARE, "a.T * b.T"),
    Case("a[::2] + a[1::2], 4M", "a = rand(4_000_000)", "a[::2] + a[1::2]"),
    Case(
        "a + reversed, 1M", "a = rand(1_000_003, 'float64')", "a + a[::-1]", torch="a + a.flip(0)"
    ),
    Case("shifted windows", SQUARE, "a[1:, 1:] - a[:-1, :-1]"),
    Case("exp of one channel", IMAGE, "xp.exp(a[..., 1])"),
    Case("fill one channel", IMAGE, "a[..., 0] = 0.5; a"),
    Case("image - 3-vector", IMAGE, "a - v"),
    Case("uint8 image * 3-vector", "a = rand((1080, 1920, 3), 'uint8'); v = rand(3)", "a * v"),
    Case("image * mask", f"{IMAGE}; mask = rand((1080, 1920, 1))", "a * mask"),
    Case("matrix + row", TABLE, "a + row"),
    Case("matrix / column", f"{TABLE}; column = rand((2003, 1), 'float64')", "a / column"),
    Case("outer product, 100 MB", "a = rand((5003, 1)); b = rand(4999)", "a * b"),
    Case("pairwise differences, width 3", "a = rand((700, 3))", "a[:, None] - a"),
    Case("5 of 7 columns, 10k rows", "a = rand((10_007, 7), 'float64')", "a[:, 1:6] * 2.0"),
]
