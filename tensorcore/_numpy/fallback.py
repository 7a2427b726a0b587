"""Runs a call that we have no kernel for in NumPy, on arrays that share the tensors' memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorcore._core.dtypes import holds_dtype
from tensorcore._core.errors import DeviceError, ReadOnlyError
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.scalar import Scalar
from tensorcore._tensor.tensor import ReadOnlyTensor, Tensor

_MAX_NDIM = 32


class _Call:
    """The arrays that stand in for one call's tensors."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tensors: dict[int, tuple[np.ndarray, Tensor]] = {}  # by the array's id
        self.arrays: dict[int, np.ndarray] = {}  # by the tensor's id
        self.outputs: list[Any] = []

    def unwrap(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)([self.unwrap(item) for item in value])
        if not isinstance(value, Tensor):
            return value
        if value.needs_mapping:
            raise DeviceError(
                f"{self.name}: not available on {value.device}; use to_device('cpu') first"
            )
        if isinstance(value, Scalar):
            return value.numpy()[()]
        if id(value) not in self.arrays:
            array = self.arrays[id(value)] = value.numpy()
            self.tensors[id(array)] = array, value
        return self.arrays[id(value)]

    def wrap(self, value: Any) -> Any:
        if type(value) is np.ndarray:
            if id(value) in self.tensors:
                return self.tensors[id(value)][1]
            is_output = any(value is output for output in self.outputs)
            if holds_dtype(value.dtype) and value.ndim <= _MAX_NDIM and not is_output:
                return asarray(value)
        elif isinstance(value, np.generic) and holds_dtype(value.dtype):
            return asarray(value)[()]
        elif isinstance(value, (list, tuple)):
            return getattr(value, "_make", type(value))([self.wrap(item) for item in value])
        return value

    def refusal(self) -> ReadOnlyError:
        return ReadOnlyError(f"{self.name}: the tensor to write is read-only")


def call_in_numpy(
    function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Plain numeric results come back as tensors."""
    owner: Any = getattr(function, "__self__", None)
    is_ufunc = isinstance(owner, np.ufunc)
    name = function.__name__
    call = _Call(f"{owner.__name__}.{name}".removesuffix(".__call__") if is_ufunc else name)
    out = options.get("out")
    # ufunc.at writes to its first argument whatever the array's flag says.
    outs = out if type(out) is tuple else [out]
    call.outputs = list(args[:1] if is_ufunc and name == "at" else outs)
    if any(isinstance(output, (ReadOnlyTensor, Scalar)) for output in call.outputs):
        raise call.refusal()
    arrays, array_options = call.unwrap(args), {key: call.unwrap(options[key]) for key in options}
    if not call.tensors:  # any tensors are in containers of other kinds, and would dispatch again
        function = getattr(function, "_implementation", function)
    try:
        return call.wrap(function(*arrays, **array_options))
    except ValueError as error:
        has_read_only = any(not array.flags.writeable for array in call.arrays.values())
        if has_read_only and ("read-only" in str(error) or "writ" in str(error)):
            raise call.refusal() from error
        raise
