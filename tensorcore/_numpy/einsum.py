"""np.einsum as matrix products. What is small, or needs a diagonal, is left to NumPy."""

import math
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from tensorcore._dtype_functions import result_type
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.tensor import Tensor

# With fewer terms in all, NumPy's loop ends before our products are arranged.
_FEW_TERMS = 8192
_ELLIPSIS_LABELS = "".join(map(chr, range(0x100, 0x120)))


class _Arrangement(NamedTuple):
    """What is done to a tensor in turn. What is empty or None is left out."""

    summed: tuple[int, ...]
    order: tuple[int, ...]
    shape: tuple[int, ...] | None


class _Product(NamedTuple):
    """The result takes the place of the first of two operands."""

    first: int
    second: int
    left: _Arrangement
    right: _Arrangement
    contracts: bool
    shape: tuple[int, ...]


class _Plan(NamedTuple):
    n_terms: int
    products: list[_Product]
    last: _Arrangement


def _parse(subscripts: str, ndims: tuple[int, ...]) -> tuple[list[str], str] | None:
    """The labels of each operand and of the result; None if a label repeats, or if in doubt."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    given = left.split(",")
    if len(given) != len(ndims):
        return None
    if any(set(text.replace("...", "", 1)) - set(ascii_letters) for text in (*given, right)):
        return None
    counts = [ndim - len(text.replace("...", "")) for text, ndim in zip(given, ndims, strict=True)]
    if any(
        count < 0 or (count and "..." not in text)
        for count, text in zip(counts, given, strict=True)
    ):
        return None
    batch = _ELLIPSIS_LABELS[: max(counts)]
    inputs = [
        text.replace("...", batch[len(batch) - count :])
        for text, count in zip(given, counts, strict=True)
    ]
    if not arrow:
        right = "..." + "".join(label for label in sorted(ascii_letters) if left.count(label) == 1)
    output = right.replace("...", batch)
    if any(len(set(labels)) != len(labels) for labels in (*inputs, output)):
        return None
    return (inputs, output) if set(batch) <= set(output) <= set("".join(inputs)) else None


def _arrangement(labels: str, wanted: str, shape: tuple[int, ...] | None = None) -> _Arrangement:
    summed = tuple(axis for axis, label in enumerate(labels) if label not in wanted)
    kept = "".join(label for label in labels if label in wanted)
    return _Arrangement(summed, () if kept == wanted else tuple(map(kept.index, wanted)), shape)


def _next_product(inputs: list[str], output: str, lengths: dict[str, int]) -> _Product:
    """Of the two operands that give the smallest result, whose labels replace theirs."""

    def kept_after(pair: tuple[int, int]) -> set[str]:
        needed = set(output).union(*(each for k, each in enumerate(inputs) if k not in pair))
        return needed & set(inputs[pair[0]] + inputs[pair[1]])

    def size_of(labels: Iterable[str]) -> int:
        return math.prod(lengths[label] for label in labels)

    pairs = [(i, j) for j in range(len(inputs)) for i in range(j)]
    i, j = min(pairs, key=lambda pair: size_of(kept_after(pair)))
    first, second, kept = inputs[i], inputs[j], kept_after((i, j))
    batch = "".join(label for label in first if label in second and label in kept)
    inner = "".join(label for label in first if label in second and label not in kept)
    rows = "".join(label for label in first if label not in second and label in kept)
    columns = "".join(label for label in second if label not in first and label in kept)
    leading = [lengths[label] for label in batch]
    m, k, n = map(size_of, (rows, inner, columns))
    inputs[i] = batch + rows + columns
    del inputs[j]
    left = _arrangement(first, batch + rows + inner, (*leading, m, k))
    right = _arrangement(second, batch + inner + columns, (*leading, k, n))
    return _Product(i, j, left, right, bool(inner), tuple(lengths[label] for label in inputs[i]))


@lru_cache(256)
def _plan(subscripts: str, *shapes: tuple[int, ...]) -> _Plan | None:
    """None as for _parse, and if an axis broadcasts or does not match."""
    parsed = _parse(subscripts, tuple(map(len, shapes)))
    if parsed is None:
        return None
    inputs, output = parsed
    lengths: dict[str, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, length in zip(labels, shape, strict=True):
            if lengths.setdefault(label, length) != length:
                return None
    products = [_next_product(inputs, output, lengths) for _ in shapes[1:]]
    return _Plan(math.prod(lengths.values()), products, _arrangement(inputs[0], output))


def _arranged(x: Tensor, arrangement: _Arrangement) -> Tensor:
    summed, order, shape = arrangement
    if summed:
        x = x.any(summed) if x.dtype == bool else x.sum(summed, x.dtype)
    if order:
        x = x.transpose(order)
    return x if shape is None else x.reshape(shape)


def einsum(subscripts: Any, /, *operands: Any, optimize: Any = False) -> Any:
    shapes, on_gpu, most_terms = [], False, 1
    for x in operands:
        if isinstance(x, Tensor):
            on_gpu |= x.needs_mapping
        elif type(x) is not np.ndarray:
            return NotImplemented
        shapes.append(x.shape)
        most_terms *= x.size
    if most_terms < _FEW_TERMS and not (on_gpu or optimize):
        return NotImplemented
    plan = _plan(subscripts, *shapes) if type(subscripts) is str else None
    if plan is None:
        return NotImplemented
    if plan.n_terms < _FEW_TERMS and not (on_gpu or optimize):
        return NotImplemented
    dtype = result_type(*operands)
    terms = [asarray(x, dtype) for x in operands]
    for first, second, left, right, contracts, shape in plan.products:
        a, b = _arranged(terms[first], left), _arranged(terms.pop(second), right)
        terms[first] = (a @ b if contracts else a * b).reshape(shape)
    result = _arranged(terms[0], plan.last)
    return result[...] if result.ndim else result[()]
