"""Whole expressions under `fuse`, beside warmed-up jax.jit and torch.compile, and numexpr."""

import re

from bench.case import Case, Spelling

JAX = """
import jax, scipy.special
jax.config.update("jax_enable_x64", True)
erf = jax.scipy.special.erf
{arguments}, = [xp.asarray(x, x.dtype) for x in ({arguments},)]
"""
TORCH = "erf = xp.erf; amax = xp.amax"


def fused(name: str, inputs: str, source: str, numexpr: str = "") -> Case:
    """`source` defines f, whose parameters are named after the inputs."""
    arguments = source[source.index("(") + 1 : source.index(")")]
    call = f"g({arguments})"
    peers = {
        "jax.jit": Spelling(
            "jax.numpy",
            f"jax.block_until_ready({call})",
            f"{JAX.format(arguments=arguments)}\namax = xp.max\n{source}\ng = jax.jit(f); {call}",
        ),
        "torch.compile": Spelling(
            "torch", call, f"{TORCH}\n{source}\ng = xp.compile(f, dynamic=False); {call}"
        ),
    }
    if numexpr:
        # numexpr takes a literal for float64, so each becomes a variable of the inputs' dtype.
        names = arguments.split(", ")
        values = [f"{name}={name}" for name in names]
        for k, literal in enumerate(re.findall(r"\d+\.\d+", numexpr)):
            numexpr = numexpr.replace(literal, f"c{k}", 1)
            values.append(f"c{k}={names[0]}.dtype.type({literal})")
        peers["numexpr"] = Spelling(
            "numexpr", f"xp.evaluate({numexpr!r}, values)", f"values = dict({', '.join(values)})"
        )
    return Case(
        name,
        inputs,
        call,
        setup=f"erf = xp.erf; amax = xp.max\n{source}\ng = xp.fuse(f)",
        numpy=None,
        torch=None,
        peers=peers,
    )


BLACK_SCHOLES = """def f(s, k, t):
    spread = 0.3 * xp.sqrt(t)
    d = (xp.log(s / k) + 0.065 * t) / spread
    def cdf(x):
        return 0.5 + 0.5 * erf(x * 0.7071067811865476)
    return s * cdf(d) - k * xp.exp(-0.02 * t) * cdf(d - spread)"""
SOFTMAX = """def f(x):
    e = xp.exp(x - amax(x, axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)"""
LAYER_NORM = """def f(x, gain, bias):
    d = x - x.mean(axis=-1, keepdims=True)
    return d / xp.sqrt((d * d).mean(axis=-1, keepdims=True) + 1e-5) * gain + bias"""
ADAM = """def f(p, m, v, d):
    m, v = 0.9 * m + 0.1 * d, 0.999 * v + 0.001 * d * d
    return p - 0.001 * m / (xp.sqrt(v) + 1e-8), m, v"""

HAVERSINE = """def f(a, b, c, d):
    h = xp.sin((c - a) / 2) ** 2 + xp.cos(a) * xp.cos(c) * xp.sin((d - b) / 2) ** 2
    return 12742 * xp.asin(xp.sqrt(h))"""
COSINE = """def f(a, b):
    return (a * b).sum(axis=-1) / xp.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))"""

CASES = [
    fused(
        "GELU, 4M",
        "x = normal(4_000_000)",
        "def f(x): return 0.5 * x * (1 + xp.tanh(0.79788456 * (x + 0.044715 * x**3)))",
        "0.5 * x * (1 + tanh(0.79788456 * (x + 0.044715 * x**3)))",
    ),
    fused(
        "SiLU, 300k",
        "x = normal(300_000)",
        "def f(x): return x / (1 + xp.exp(-x))",
        "x / (1 + exp(-x))",
    ),
    fused(
        "leaky ReLU of a sum, 20M",
        "x = normal((5000, 4001)); b = normal(4001)",
        "def f(x, b): y = x + b; return xp.where(y > 0, y, 0.01 * y)",
        "where(x + b > 0, x + b, 0.01 * (x + b))",
    ),
    fused("Black-Scholes, 1M", "s, k, t = rand((3, 1_000_000), 'float64')", BLACK_SCHOLES),
    fused(
        "Lennard-Jones energy, 2M",
        "r = rand(2_000_000, 'float64')",
        "def f(r): s = (1.1 / r) ** 2; s = s * s * s; return (4 * (s * s - s)).sum()",
        "sum(4 * ((1.1 / r) ** 12 - (1.1 / r) ** 6))",
    ),
    fused(
        "polynomial, 8M",
        "x = rand(8_000_000, 'float64')",
        "def f(x): return ((0.25 * x + 0.75) * x - 1.5) * x - 2",
        "((0.25 * x + 0.75) * x - 1.5) * x - 2",
    ),
    fused("haversine, 1M", "a, b, c, d = rand((4, 1_000_000), 'float64', 0, 1)", HAVERSINE),
    fused("Adam step, 3M", "p, m, v, d = rand((4, 3_000_000))", ADAM),
    fused(
        "five-point stencil, 2001x1999",
        "u = rand((2001, 1999), 'float64')",
        "def f(u): return 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])",
    ),
    fused(
        "squared error, 5M",
        "a, b = rand((2, 5_000_000))",
        "def f(a, b): return ((a - b) ** 2).mean()",
    ),
    fused(
        "cross-entropy, 2M",
        "p, y = rand((2, 2_000_000), low=0.01, high=0.99)",
        "def f(p, y): return -(y * xp.log(p) + (1 - y) * xp.log(1 - p)).mean()",
    ),
    fused(
        "Huber loss, 3M",
        "a, b = normal((2, 3_000_000))",
        "def f(a, b): d = xp.abs(a - b); return xp.where(d < 1, 0.5 * d * d, d - 0.5).mean()",
    ),
    fused("softmax, 4096x1000", "x = normal((4096, 1000))", SOFTMAX),
    fused(
        "layer norm, 8192x768", "x = normal((8192, 768)); gain, bias = rand((2, 768))", LAYER_NORM
    ),
    fused(
        "RMS norm, 2048x4096",
        "x = normal((2048, 4096)); w = rand(4096)",
        "def f(x, w): return x / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6) * w",
    ),
    fused("cosine similarity, 20000x256", "a, b = rand((2, 20_000, 256))", COSINE),
    fused(
        "pairwise distances, 1000x800x64",
        "a = rand((1000, 64)); b = rand((800, 64))",
        "def f(a, b): return xp.sqrt(((a[:, None] - b[None]) ** 2).sum(axis=-1))",
    ),
    fused(
        "pairwise distances, 2000x2000x3",
        "a = rand((2000, 3), 'float64')",
        "def f(a): return ((a[:, None] - a[None]) ** 2).sum(axis=-1)",
    ),
    fused(
        "normalise an image",
        "x = rand((1080, 1920, 3), 'uint8'); m, s = rand((2, 3))",
        "def f(x, m, s): return (xp.asarray(x, dtype=xp.float32) / 255 - m) / s",
    ),
    fused(
        "colour to grey",
        "x = rand((1080, 1920, 3))",
        "def f(x): return 0.299 * x[..., 0] + 0.587 * x[..., 1] + 0.114 * x[..., 2]",
    ),
    fused(
        "blend two images",
        "a, b = rand((2, 1080, 1920, 3)); w = rand((1080, 1920, 1), low=0, high=1)",
        "def f(a, b, w): return xp.clip(w * a + (1 - w) * b, 1.2, 1.8)",
    ),
]
