"""Where the channel axis goes when a tensor is indexed or reshaped."""

import math
from typing import Any, NamedTuple

from tensorcore._tensor.creation import asarray
from tensorcore._tensor.tensor import Tensor


class Channels(NamedTuple):
    axis: int | None  # in the result; None if one channel is left for all of it
    key: Any  # picks the result's parameters from the old ones


def _plain(item: Any) -> Any:
    """An item of a valid index as None, Ellipsis, a slice, an int or a tensor."""
    if item is None or item is Ellipsis or type(item) in (slice, int):
        return item
    if not isinstance(item, bool) and not hasattr(item, "shape") and hasattr(item, "__index__"):
        return item.__index__()
    index = asarray(item)
    if index.dtype.kind == "b":
        return index
    return int(index) if index.ndim == 0 else index.astype("int64", copy=False)


def _axes_used(item: Any) -> int:
    if isinstance(item, Tensor) and item.dtype.kind == "b":
        return item.ndim
    return int(item is not None and item is not Ellipsis)


def after_indexing(key: Any, axis: int, old: tuple[int, ...], new: tuple[int, ...]) -> Channels:
    """For a key that has turned shape `old` into `new`."""
    items = [_plain(item) for item in (key if isinstance(key, tuple) else (key,))]
    if not any(item is Ellipsis for item in items):
        items.append(Ellipsis)
    spare = len(old) - sum(map(_axes_used, items))
    made = [
        spare if item is Ellipsis else int(item is None or isinstance(item, slice))
        for item in items
    ]
    # The axes of the broadcast index arrays stand where the arrays did if those are neighbours,
    # and otherwise come first.
    n_broadcast = len(new) - sum(made)
    picking = [k for k, item in enumerate(items) if isinstance(item, int | Tensor)]
    broadcast_at = picking[0] if picking and picking[-1] - picking[0] < len(picking) else 0

    position, rest = 0, axis
    while rest >= (used := spare if items[position] is Ellipsis else _axes_used(items[position])):
        position, rest = position + 1, rest - used
    item = items[position]
    if isinstance(item, int):
        return Channels(None, item)
    if not isinstance(item, Tensor):
        before = sum(made[:position]) + (n_broadcast if broadcast_at <= position else 0)
        return Channels(before + rest, item)

    last = sum(made[:broadcast_at]) + n_broadcast - 1
    varying = [k for k, length in enumerate(reversed(item.shape)) if length != 1]
    if used > 1 or len(varying) > 1:
        raise ValueError(
            f"indexing: an index of shape {item.shape} would mix the channels along axis {axis}; "
            "dequantize() first"
        )
    return Channels(last - varying[0] if varying else last, item.reshape(-1))


def after_reshaping(axis: int, old: tuple[int, ...], new: tuple[int, ...]) -> Channels:
    for candidate, length in enumerate(new):
        if length == old[axis] and math.prod(new[:candidate]) == math.prod(old[:axis]):
            return Channels(candidate, Ellipsis)
    if old[axis] == 1:
        return Channels(None, 0)
    raise ValueError(
        f"reshape: {old} to {new} would mix the channels along axis {axis}; dequantize() first"
    )
