"""The `fuse` decorator."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from tensorcore._ops.sessions import FusedFunction, list_passes

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def fuse(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run a function's element-wise operations and reductions in as few passes as possible.

    Its Python code runs on every call, and may do anything. During the call, memory that a tensor
    shares must be written only through tensors, or through exports taken inside the call.

    >>> @tc.fuse
    ... def distance(a, b):
    ...     return tc.sqrt(((a - b) ** 2).sum())
    >>> float(distance(tc.ones(40_000), tc.zeros(40_000)))
    200.0
    """
    if not callable(function):
        raise TypeError(f"fuse: expected a function, got {function!r}")
    return functools.update_wrapper(FusedFunction(function), function)


def fused_passes(
    function: Callable[_Arguments, object], /, *args: _Arguments.args, **options: _Arguments.kwargs
) -> list[str]:
    """Call a function fused, and describe each pass that its deferred operations became.

    >>> tc.fused_passes(lambda x: (tc.exp(x) + 1).sum(), tc.ones(40_000))
    ['(40000,): reads 1, writes 1: exp, add, then sum']
    """
    return list_passes(function, args, options)
