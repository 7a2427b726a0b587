"""np.einsum as matrix products. What is small, or needs a diagonal, is left to NumPy."""

import math
from functools import lru_cache
from string import ascii_letters
from typing import Any

import numpy as np

from tensorcore._dtype_functions import result_type
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.tensor import Tensor

# With fewer terms in all, NumPy's loop ends before our products are arranged.
_FEW_TERMS = 8192
_ELLIPSIS_LABELS = "".join(map(chr, range(0x100, 0x120)))

# A tensor, and a different label for each of its axes.
_Term = tuple[Tensor, str]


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


@lru_cache(256)
def _plan(
    subscripts: str, *shapes: tuple[int, ...]
) -> tuple[list[str], str, dict[str, int]] | None:
    """As _parse, with each label's length; None also if an axis broadcasts, or does not match."""
    parsed = _parse(subscripts, tuple(map(len, shapes)))
    if parsed is None:
        return None
    lengths: dict[str, int] = {}
    for labels, shape in zip(parsed[0], shapes, strict=True):
        for label, length in zip(labels, shape, strict=True):
            if lengths.setdefault(label, length) != length:
                return None
    return *parsed, lengths


def _arranged(term: _Term, order: str) -> Tensor:
    x, labels = term
    return x.transpose([labels.index(label) for label in order])


def _summed(term: _Term, needed: set[str]) -> _Term:
    x, labels = term
    axes = tuple(axis for axis, label in enumerate(labels) if label not in needed)
    if not axes:
        return term
    total = x.any(axes) if x.dtype == bool else x.sum(axes, x.dtype)
    return total, "".join(label for label in labels if label in needed)


def _product(first: _Term, second: _Term, needed: set[str], lengths: dict[str, int]) -> _Term:
    first, second = _summed(first, needed | set(second[1])), _summed(second, needed | set(first[1]))
    batch = "".join(label for label in first[1] if label in second[1] and label in needed)
    inner = "".join(label for label in first[1] if label not in needed)
    rows = "".join(label for label in first[1] if label not in second[1])
    columns = "".join(label for label in second[1] if label not in first[1])
    leading = [lengths[label] for label in batch]
    m, k, n = (math.prod(lengths[label] for label in group) for group in (rows, inner, columns))
    left = _arranged(first, batch + rows + inner).reshape(*leading, m, k)
    right = _arranged(second, batch + inner + columns).reshape(*leading, k, n)
    labels = batch + rows + columns
    product = left @ right if inner else left * right
    return product.reshape([lengths[label] for label in labels]), labels


def _contract(terms: list[_Term], output: str, lengths: dict[str, int]) -> Tensor:
    """Multiply in pairs, each time the two that give the smallest result."""

    def needed_after(pair: tuple[int, int]) -> set[str]:
        return set(output).union(*(term[1] for k, term in enumerate(terms) if k not in pair))

    def size_after(pair: tuple[int, int]) -> int:
        kept = set(terms[pair[0]][1] + terms[pair[1]][1]) & needed_after(pair)
        return math.prod(lengths[label] for label in kept)

    while len(terms) > 1:
        pairs = [(i, j) for j in range(len(terms)) for i in range(j)]
        i, j = pairs[0] if len(pairs) == 1 else min(pairs, key=size_after)
        terms[i] = _product(terms[i], terms[j], needed_after((i, j)), lengths)
        del terms[j]
    result = _arranged(_summed(terms[0], set(output)), output)
    return result if output else result[()]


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
    inputs, output, lengths = plan
    if not (on_gpu or optimize) and math.prod(lengths.values()) < _FEW_TERMS:
        return NotImplemented
    dtype = result_type(*operands)
    terms = [(asarray(x, dtype), labels) for x, labels in zip(operands, inputs, strict=True)]
    return _contract(terms, output, lengths)
