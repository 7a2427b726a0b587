"""Random cases for the op table, and what NumPy says that they give."""

import numpy as np
import scipy.special

from support import (
    BFLOAT16,
    BOOL,
    COMPLEXES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_close,
    assert_equal,
    pick,
    random_array,
    to_tensor,
)
from tensorcore._core.op_table import OPS

PUBLIC_OPS = [op for op in OPS if op.public]
OP_NAMED = {op.name: op for op in OPS}
FLOAT16, FLOAT32 = np.dtype("float16"), np.dtype("float32")

SMALL_SHAPES = [(), (0,), (1,), (7,), (67,), (3, 0), (1, 1), (5, 3), (2, 33), (17, 18), (2, 3, 4)]
SMALL_SHAPES += [(0, 1, 2), (3, 1, 5), (9, 2, 2), (2, 1, 2, 3, 1, 2, 2)]
# Past a strip, a tile and a leaf in each direction, and enough work for threads.
LARGE_SHAPES = [(70001,), (20011, 3), (3, 20011), (263, 271), (130, 512), (1031, 25), (37, 41, 43)]
LARGE_SHAPES += [(4099, 2, 5), (2, 4099, 7), (97, 101, 3), (5, 6, 7, 8, 9, 4), (9, 4500)]


def name_of(op):
    return op.name


def kind_of(dtype):
    return "f" if dtype == BFLOAT16 else dtype.kind


def loop_dtypes(op, *operands):
    """The dtypes of the inputs and the result of NumPy's loop; TypeError if it has none."""
    given = [x.dtype if hasattr(x, "dtype") else BOOL if type(x) is bool else type(x)
             for x in operands]  # fmt: skip
    if op.name == "positive" and given[0] == BOOL:
        raise TypeError("NumPy 2.6 takes booleans, but the standard and older NumPy do not")
    names = {getattr(dtype, "name", None) for dtype in given}
    # bfloat16 promotes as float16 does, except that the two together need float32.
    stand_in = FLOAT32 if "float16" in names else FLOAT16
    given = [stand_in if getattr(d, "name", None) == "bfloat16" else d for d in given]
    dtypes = getattr(np, op.ufunc or "cbrt").resolve_dtypes((*given, None))
    if np.dtype(object) in dtypes:
        raise TypeError(op.name)
    return [BFLOAT16 if d == FLOAT16 and "bfloat16" in names else d for d in dtypes]


def is_exact(op, dtypes):
    if dtypes[0] in COMPLEXES and dtypes[-1] != BOOL:
        return op.name in ("add", "subtract", "negative", "positive", "conj", "rint")
    return dtypes[0] not in FLOATS or not (op.libm or op.name in ("hypot", "logaddexp"))


def expected_of(op, *operands):
    *inputs, result = dtypes = loop_dtypes(op, *operands)
    function = scipy.special.erf if op.name == "erf" else getattr(np, op.ufunc)
    with np.errstate(all="ignore"):
        if op.compares and inputs[0] in INTEGERS:
            return np.asarray(function(*operands))
        arrays = [np.asarray(x).astype(dtype) for x, dtype in zip(operands, inputs, strict=True)]
        if inputs[0] in FLOATS and not is_exact(op, dtypes):
            arrays = [x.astype(np.float64) for x in arrays]
        elif inputs[0] in (FLOAT16, BFLOAT16) and not op.on_bits:
            arrays = [x.astype(np.float32) for x in arrays]
        return np.asarray(function(*arrays)).astype(result)


def assert_as_numpy(op, result, *operands):
    expected, dtypes = expected_of(op, *operands), loop_dtypes(op, *operands)
    if is_exact(op, dtypes):
        assert_equal(result, expected)
    elif dtypes[0] in COMPLEXES:
        assert_close(result, expected, ulps=64 if op.libm else 4)
    elif op.name == "logaddexp":  # its two terms can cancel
        assert_close(result, expected, atol=2.0 ** (-50 if expected.itemsize == 8 else -21))
    else:
        assert_close(result, expected, ulps=1 if expected.itemsize == 2 else 4)


def operand_values(rng, op, position, shape, dtype, *, small=False):
    """Random values on which NumPy and tensorcore are meant to agree."""
    values = random_array(rng, shape, dtype)
    if dtype in INTEGERS:
        if small or rng.random() < 0.5 or (position == 1 and "shift" in op.name):
            low = 0 if dtype.kind == "u" else -9
            values = np.asarray(rng.integers(low, 10 if small else 70, shape)).astype(dtype)
        if position == 1 and op.name == "pow":
            values = np.asarray(values % 7)
    divisor = (op.name, position) in [
        ("floor_divide", 1), ("remainder", 1), ("fmod", 1), ("reciprocal", 0)
    ]  # fmt: skip
    if divisor:
        values[values == 0] = 1
    return values


def broadcastable_shape(rng, shape):
    """Mostly `shape` itself; otherwise with some axes dropped or of length 1."""
    if rng.random() < 0.6:
        return shape
    kept = shape[rng.integers(len(shape) + 1) :] if rng.random() < 0.5 else shape
    return tuple(1 if rng.random() < 0.4 else length for length in kept)


def random_operands(rng, op, shape, dtypes):
    # Huge integers in a function of floats would test its conditioning, not the function.
    small = bool(op.libm) or op.name in ("floor_divide", "logaddexp")
    small = small and not (all(dtype in INTEGERS for dtype in dtypes) and "i" in op.kinds)
    small = small or (op.name in ("pow", "floor_divide") and len(set(dtypes)) > 1)
    return [
        operand_values(rng, op, position, broadcastable_shape(rng, shape), dtype, small=small)
        for position, dtype in enumerate(dtypes)
    ]


def in_random_layout(rng, values, device="cpu"):
    return to_tensor(values, pick(rng, LAYOUTS), device)


def trials(device, count):
    """A simulated GPU is slow, so it gets a sample."""
    return range(count if device == "cpu" else max(1, count // 5))


def random_basic_index(rng, shape):
    items = []
    for length in shape:
        if length and rng.random() < 0.3:
            items.append(pick(rng, [int, np.int32])(rng.integers(-length, length)))
        else:
            ends = [
                pick(rng, [None, None, int(rng.integers(-length - 2, length + 3))]) for _ in "ab"
            ]
            items.append(slice(*ends, pick(rng, [None, None, 1, 2, -1, -3])))
    start, stop = sorted(rng.integers(len(items) + 1, size=2))
    items = pick(rng, [items, items[:stop], [*items[:start], ..., *items[stop:]]])
    if rng.random() < 0.3:
        items.insert(rng.integers(len(items) + 1), None)
    return items[0] if len(items) == 1 and rng.random() < 0.5 else tuple(items)


def random_shape_of_size(rng, size):
    shape = []
    for _ in range(rng.integers(4)):
        shape.append(pick(rng, [length for length in range(1, 9) if size % length == 0]))
        size //= shape[-1]
    return tuple(rng.permutation([*shape, pick(rng, [size, -1])]).tolist())
