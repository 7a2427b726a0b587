"""To and from 8-bit codes, beside PyTorch's quantized tensors."""

from bench.case import Case, Spelling


def both_ways(name: str, inputs: str, ours: str, torch: str, codes: str, scale: str) -> list[Case]:
    return [
        Case(
            f"quantize {name}",
            inputs,
            f"{ours}.values",
            numpy=codes,
            torch=torch,
            tolerance=0.01,  # PyTorch may round to the neighbouring code
        ),
        Case(
            f"dequantize {name}",
            inputs,
            "q.dequantize()",
            setup=f"q = {ours}",
            numpy=Spelling("numpy", f"(q.astype('float32') - 3) * {scale}", f"q = {codes}"),
            torch=Spelling("torch", "q.dequantize()", f"q = {torch}"),
        ),
    ]


def codes(scale: str) -> str:
    return f"np.clip(np.rint(a / {scale}) + 3, -128, 127).astype('int8')"


def per_tensor(name: str, shape: tuple[int, int]) -> list[Case]:
    ours = "xp.quantize(a, scale=2**-5, zero_point=3)"
    torch = "xp.quantize_per_tensor(a, 2**-5, 3, xp.qint8)"
    return both_ways(name, f"a = normal({shape})", ours, torch, codes("2**-5"), "2**-5")


def per_channel(name: str, shape: tuple[int, int], axis: int) -> list[Case]:
    inputs = (
        f"a, z = normal({shape}), np.full({shape[axis]}, 3)\n"
        f"s = 0.5 ** rand({shape[axis]}, 'int8', 3, 7).astype('float32')"
    )
    ours = f"xp.quantize(a, scale=s, zero_point=z, axis={axis})"
    torch = f"xp.quantize_per_channel(a, s, z, {axis}, xp.qint8)"
    scale = "s" if axis else "s[:, None]"
    return both_ways(name, inputs, ours, torch, codes(scale), scale)


CASES = [
    *per_tensor("8x100", (8, 100)),
    *per_tensor("200x500", (200, 500)),
    *per_tensor("2003x1999", (2003, 1999)),
    *per_channel("1003x999 by rows", (1003, 999), 0),
    *per_channel("1003x999 by columns", (1003, 999), 1),
]
