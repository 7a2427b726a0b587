"""The calls that the sweep draws from. A new public function gets a row here."""

from typing import NamedTuple

from bench.case import SAME
from tensorcore._core.op_table import OPS, Op

ALL, ORDERED, NUMBERS, INEXACT = "biufc", "iuf", "iufc", "fc"


class Call(NamedTuple):
    """`a` is the drawn operand, `b` one like it, and OPERANDS has the rest.

    In braces, the code may use the drawn `shape`, `dtype`, `other` dtype, `axis`, `axes` and `n`
    (the order of small matrices).
    """

    code: str
    kinds: str = ALL  # of a's dtype
    torch: str | None = SAME
    numpy: str = SAME
    domain: tuple[float, float] | None = None  # of the real floats
    cost: int = 1  # divides the largest size
    accumulates: bool = False  # NumPy's own answer may be too inaccurate to check against
    min_ndim: int = 1
    half: bool = True  # whether NumPy has it for half precision


OPERANDS = {
    "mask": "rand(a.shape, 'bool')",
    "rows": "rand(len(a), 'int64', 0, len(a))",
    "columns": "rand(a.shape[-1], 'int64', 0, a.shape[-1])",
    "places": "rand(a.shape, 'int64', 0, a.shape[{axis}])",
    "table": "np.sort(a, axis=None)[::10].copy()",
    "nested": "a.tolist()",
    "counts": "rand(a.size, 'int64')",
    "points": "rand((a.size // 3 + 1, 3), a.dtype)",
    # Positive definite, with determinants near 1.
    "spd": "rand((a.size // {n}**2 + 1, {n}, {n}), a.dtype, -0.1, 0.1) / {n}; "
    "spd += spd.mT.conj() + np.eye({n}, dtype=a.dtype)",
}

SYMBOLS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "bitwise_left_shift": "<<",
    "bitwise_right_shift": ">>",
}
# PyTorch's functions of our names are other things, or return their argument or a lazy view.
_TORCH_NAMES = {
    "equal": "eq",
    "bitwise_invert": "bitwise_not",
    "rint": "round",
    "positive": "clone",
    "conj": "conj_physical",
}


def _function(op: Op) -> Call:
    operands = "(a)" if op.arity == 1 else "(a, b)"
    return Call(
        f"xp.{op.name}{operands}",
        "c" if op.name == "conj" else op.kinds,
        torch=f"xp.{_TORCH_NAMES.get(op.name, op.name)}{operands}",
        numpy=SAME if op.ufunc else f"import scipy.special; scipy.special.{op.name}{operands}",
        domain=(-0.9, 0.9) if op.name in ("asin", "acos", "atanh") else None,
        cost=op.cost,
        half=op.ufunc is not None,
    )


def _operators(op: Op) -> list[Call]:
    symbol, kinds = SYMBOLS[op.name], op.kinds.replace("b", "")
    return [
        Call(f"a {symbol} b", op.kinds, cost=op.cost),
        Call(f"a {symbol} 3", kinds, cost=op.cost),
    ]


ELEMENTWISE = [
    *(_function(op) for op in OPS if op.public),
    *(call for op in OPS if op.name in SYMBOLS for call in _operators(op)),
    Call("-a", NUMBERS),
    Call("~a", "biu"),
    Call("a ** 2", NUMBERS),
    Call("a ** 3", NUMBERS, cost=10),
    Call("a += b; a", "iuf", half=False),
    Call("xp.where(mask, a, b)"),
    Call("xp.clip(a, 1, 50)", ORDERED, domain=(-50, 100), half=False),
    Call("xp.round(a)", "f"),
    Call("xp.isclose(a, b)", INEXACT, cost=10),
    Call("xp.astype(a, xp.{other})", "biuf", torch="a.to(xp.{other}, copy=True)"),
    Call("xp.copy(a)", torch="a.clone()"),
    Call("a.flatten()", torch="a.clone(memory_format=xp.contiguous_format).view(-1)"),
]

REDUCTIONS = [
    Call("xp.sum(a, axis={axes})", domain=(-0.999, 1), accumulates=True),
    Call("xp.mean(a, axis={axes})", accumulates=True),
    Call("xp.prod(a, axis={axis})", ORDERED, domain=(0.9999, 1.0001), accumulates=True),
    Call("xp.var(a, axis={axes})", NUMBERS, "a.var({axes}, correction=0)", accumulates=True),
    Call("xp.std(a, axis={axes})", NUMBERS, "a.std({axes}, correction=0)", accumulates=True),
    Call("xp.min(a, axis={axes})", ORDERED, "xp.amin(a, dim={axes})"),
    Call("xp.max(a, axis={axes})", ORDERED, "xp.amax(a, dim={axes})"),
    Call("xp.argmin(a, axis={axis})", ORDERED),
    Call("xp.argmax(a, axis={axis})", ORDERED),
    Call("xp.any(a, axis={axes})", "b"),
    Call("xp.all(a, axis={axes})", "bif"),
    Call("xp.count_nonzero(a, axis={axis})", torch="xp.count_nonzero(a, dim={axis})"),
    Call("xp.linalg.vector_norm(a, axis={axes})", INEXACT, cost=3, accumulates=True),
    Call("xp.vecdot(a, b)", INEXACT, "xp.linalg.vecdot(a, b)", accumulates=True, half=False),
    Call("xp.array_equal(a, a)", torch=None),  # PyTorch does not look at the elements
    Call("xp.allclose(a, a)", INEXACT, cost=10),
    Call(
        "xp.cumulative_sum(a, axis={axis})",
        torch="a.cumsum({axis})",
        domain=(-0.999, 1),
        cost=3,
        accumulates=True,
    ),
    Call(
        "xp.cumulative_prod(a, axis={axis})",
        ORDERED,
        "a.cumprod({axis})",
        domain=(0.9999, 1.0001),
        cost=3,
        accumulates=True,
    ),
]

INDEXING = [
    Call("a[mask]", cost=4),
    Call("a[mask] = 1; a", cost=4),
    Call("a[rows]", cost=2),
    Call("a[..., columns]", cost=2),
    Call("a[rows] = 1; a", cost=2),
    Call("xp.take(a, rows, axis=0)", torch="a.index_select(0, rows)", cost=2),
    Call("xp.take_along_axis(a, places, axis={axis})", torch="a.gather({axis}, places)", cost=10),
    Call("xp.nonzero(mask)", torch="mask.nonzero(as_tuple=True)", cost=10),
    Call("xp.concat((a, b), axis={axis})"),
    Call("xp.stack((a, b), axis={axis})"),
    Call("xp.sort(a, axis={axis})", ORDERED, "a.sort({axis}).values", cost=20, half=False),
    Call(
        "xp.argsort(a, axis={axis}, stable=True)",
        ORDERED,
        "a.argsort(dim={axis}, stable=True)",
        cost=40,
    ),
    Call("xp.searchsorted(table, a)", ORDERED, cost=40, half=False),
    Call("xp.unique_values(a)", ORDERED, "a.unique()", "np.unique(a)", cost=40, half=False),
    Call(
        "xp.unique_counts(a)",
        ORDERED,
        "a.unique(return_counts=True)",
        "np.unique(a, return_counts=True)",
        cost=40,
        half=False,
    ),
    Call(
        "xp.unique_inverse(a)",
        ORDERED,
        "a.unique(return_inverse=True)",
        "np.unique(a, return_inverse=True)",
        cost=100,
        half=False,
    ),
    Call("xp.argwhere(mask)", cost=30),
    Call("xp.bincount(counts)", cost=4),
    Call(
        "xp.put_along_axis(a, places, 1, {axis}); a", torch="a.scatter_({axis}, places, 1)", cost=10
    ),
    Call("xp.isin(a, table)", ORDERED, cost=100, half=False),
]

# Only drawn at small sizes, where call overhead is all there is.
VIEWS = [
    Call("a[0]"),
    Call("a[::2]"),
    Call("a[..., None]"),
    Call("a.mT", min_ndim=2),
    Call("xp.reshape(a, (-1,))"),
    Call("xp.expand_dims(a, axis={axis})", torch="a.unsqueeze({axis})"),
    Call("xp.squeeze(a)"),
    Call("xp.swapaxes(a, 0, {axis})"),
    Call("xp.moveaxis(a, 0, {axis})"),
    Call("xp.flip(a, axis={axis})", torch="a.flip({axis})"),
    Call("xp.broadcast_to(a, (2, *{shape}))"),
    Call("xp.diagonal(a)", min_ndim=2),
    Call("xp.real(a)", "c"),
    Call("xp.imag(a)", "c"),
    Call("xp.ravel(a)"),
    Call("xp.matrix_transpose(a)", torch="a.mT", min_ndim=2),
    Call("xp.atleast_2d(a)"),
    Call("xp.split(a, [1])[0]", torch="a.tensor_split([1])[0]"),
    Call("xp.broadcast_arrays(a, b)", torch="xp.broadcast_tensors(a, b)"),
]

OTHERS = [
    Call("xp.ones({shape}, dtype=xp.{dtype})"),
    Call("xp.zeros_like(a)"),
    Call("xp.eye({n}, dtype=xp.{dtype})"),
    Call("xp.ascontiguousarray(a.mT)", torch="a.mT.contiguous()", min_ndim=2),
    Call("xp.full_like(a, 1)"),
    Call("xp.arange(len(a))"),
    Call("xp.linspace(0, 1, len(a))", torch="xp.linspace(0, 1, len(a), dtype=xp.float64)"),
    Call("xp.asarray(nested, dtype=xp.{dtype})", cost=100),
    Call("a.tolist()", cost=100),
    Call("xp.roll(a, 1, axis={axis})", torch="a.roll(1, {axis})"),
    Call("xp.repeat(a, 3, axis={axis})", torch="a.repeat_interleave(3, {axis})", cost=5),
    Call("xp.tile(a, (2,))", cost=2),
    Call("xp.pad(a, 1)", torch="xp.nn.functional.pad(a, (1, 1) * a.ndim)", cost=10),
    Call("xp.diff(a, axis={axis})", NUMBERS),
    Call("xp.outer(rows, rows[:{n}])", cost=100),
    Call("xp.triu(a)", min_ndim=2, cost=2),
    Call("xp.fft.fft(a, axis={axis})", INEXACT, "xp.fft.fft(a, dim={axis})", cost=30, half=False),
    Call("xp.fft.rfft(a, axis={axis})", "f", "xp.fft.rfft(a, dim={axis})", cost=30, half=False),
    *(
        Call(f"xp.{call}", INEXACT, cost=100, half=False)
        for call in [
            "fft.fftn(a)",
            "fft.ifft(a)",
            "fft.fftshift(a)",
            "linalg.cholesky(spd)",
            "linalg.cross(points, points + 1)",
            "linalg.det(spd)",
            "linalg.eigh(spd)[0]",
            "linalg.eigvalsh(spd)",
            "linalg.inv(spd)",
            "linalg.matrix_norm(spd)",
            "linalg.matrix_power(spd, 5)",
            "linalg.pinv(spd)",
            "linalg.qr(spd)[1]",
            "linalg.slogdet(spd)[0]",
            "linalg.solve(spd, spd)",
            "linalg.svd(spd)[1]",
            "linalg.svdvals(spd)",
        ]
    ),
]

# Chains are built from these. Each keeps positive values positive and moderate.
STEPS = [
    "({} + b)",
    "({} * b)",
    "({} / b)",
    "({} * 0.5)",
    "(1 + {})",
    "(2 / {})",
    "{} ** 2",
    "xp.sqrt({})",
    "xp.exp(-{} / 50)",
    "xp.log1p({})",
    "xp.tanh({})",
    "xp.maximum({}, b)",
    "xp.where(a > b, {}, b)",
]
