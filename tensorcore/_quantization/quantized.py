"""QuantizedTensor and quantize."""

from collections.abc import Iterator
from typing import Any, NoReturn, SupportsIndex

import numpy as np

from tensorcore._core.device import Device
from tensorcore._quantization import channels
from tensorcore._quantization.products import centred_product, scaled
from tensorcore._tensor import codes
from tensorcore._tensor.creation import asarray
from tensorcore._tensor.read_only import read_only_tensor
from tensorcore._tensor.tensor import Tensor
from tensorcore._typing import DeviceLike, DTypeLike, TensorLike

_INT8, _FLOAT32 = np.dtype(np.int8), np.dtype(np.float32)


class QuantizedTensor:
    """Integer codes that mean `(values - zero_point) * scale`, per tensor or along `axis`.

    It is not a Tensor, so that nothing computes on the raw codes by accident.

    >>> tc.QuantizedTensor(tc.asarray([1, 2, 5], dtype=tc.int8), 0.5, 1).dequantize()
    Tensor([0. , 0.5, 2. ], dtype=float32)
    """

    __slots__ = ("__weakref__", "_axis", "_scale", "_values", "_zero_point")
    __array_ufunc__ = None

    def __init__(
        self,
        values: TensorLike,
        scale: TensorLike,
        zero_point: TensorLike = 0,
        axis: SupportsIndex | None = None,
    ) -> None:
        name = "QuantizedTensor"
        held = values if isinstance(values, Tensor) else asarray(values)
        along = codes.channel_axis(name, axis, held.ndim)
        self._scale, self._zero_point, self._values, self._axis = (
            codes.checked_scale(name, scale, held, along),
            codes.checked_zero_point(name, zero_point, held, along, held.dtype),
            held,
            along,
        )

    @property
    def values(self) -> Tensor:
        """The codes: int8, uint8, int16 or int32."""
        return self._values

    @property
    def scale(self) -> Tensor:
        """Constant float32: 0-d, or one for each channel."""
        return self._shown(self._scale)

    @property
    def zero_point(self) -> Tensor:
        """Constant int32: 0-d, or one for each channel."""
        return self._shown(self._zero_point)

    @property
    def axis(self) -> int | None:
        """The channel axis, counted from the front, or None."""
        return self._axis

    @property
    def shape(self) -> tuple[int, ...]:
        return self._values.shape

    @property
    def ndim(self) -> int:
        return self._values.ndim

    @property
    def size(self) -> int:
        return self._values.size

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the codes."""
        return self._values.dtype

    @property
    def device(self) -> Device:
        return self._values.device

    def _shown(self, parameter: Tensor) -> Tensor:
        """A single parameter is held as a host Scalar, which kernels take by value."""
        return read_only_tensor(parameter, device=self.device) if self._axis is None else parameter

    def _aligned(self, name: str, parameter: Tensor) -> Tensor:
        return codes.aligned(name, parameter, self._values, self._axis)

    def dequantize(self, dtype: DTypeLike = _FLOAT32) -> Tensor:
        """The numbers that the codes stand for."""
        return codes.decode(self._values, self._scale, self._zero_point, self._axis, dtype)

    def to_device(self, device: DeviceLike) -> "QuantizedTensor":
        """This object if it is on that device, or else a copy there."""
        moved = self._values.to_device(device)
        if moved is self._values:
            return self
        return QuantizedTensor(moved, self._scale, self._zero_point, self._axis)

    def __reduce__(self) -> tuple[Any, ...]:
        return QuantizedTensor, (self._values, self._scale, self._zero_point, self._axis)

    def __repr__(self) -> str:
        axis = "" if self._axis is None else f", axis={self._axis}"
        return (
            f"QuantizedTensor({self._values!r}, scale={self._scale!s}, "
            f"zero_point={self._zero_point}{axis})"
        )

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a QuantizedTensor is not a tensor: use its dequantize() or its values")

    def __bool__(self) -> bool:
        return bool(self.dequantize())

    # Views

    def _with(self, values: Tensor, axis: int | None = None, key: Any = ...) -> "QuantizedTensor":
        """Other codes of the same meaning, with the channels that `key` picks along `axis`."""
        if key is Ellipsis:
            return _assembled(values, self._scale, self._zero_point, axis)
        if isinstance(key, Tensor):
            key = key.to_device(self.device)  # it may have come from a list
        scale, zero_point = self._scale[key], self._zero_point[key]
        if scale.shape == (1,) and axis is not None and values.shape[axis] != 1:
            scale, zero_point, axis = scale[0], zero_point[0], None  # one channel was repeated
        return QuantizedTensor(values, scale, zero_point, axis)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator["QuantizedTensor"]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: Any) -> "QuantizedTensor":
        values = self._values[key]
        if self._axis is None:
            return self._with(values)
        self._aligned("indexing", self._scale)
        return self._with(
            values, *channels.after_indexing(key, self._axis, self.shape, values.shape)
        )

    def reshape(self, *shape: Any) -> "QuantizedTensor":
        """As Tensor.reshape. The channel axis must stay one axis, in its place among the others."""
        values = self._values.reshape(*shape)
        if self._axis is None:
            return self._with(values)
        self._aligned("reshape", self._scale)
        return self._with(values, *channels.after_reshaping(self._axis, self.shape, values.shape))

    def transpose(self, *axes: Any) -> "QuantizedTensor":
        """A view with the axes in the given order; by default, reversed."""
        values = self._values.transpose(*axes)
        if self._axis is None:
            return self._with(values)
        self._aligned("transpose", self._scale)
        order = axes[0] if len(axes) == 1 else axes or None
        if order is None:
            return self._with(values, self.ndim - 1 - self._axis)
        return self._with(values, (np.ravel(order) % self.ndim).tolist().index(self._axis))

    @property
    def T(self) -> "QuantizedTensor":
        return self.transpose()

    # Products

    def __matmul__(self, other: "QuantizedTensor") -> Tensor:
        """In float32, from exact integer sums where the scales can be taken out of them."""
        if not isinstance(other, QuantizedTensor):
            return NotImplemented
        if (
            0 in (self.ndim, other.ndim)
            or 4 in (self._values.itemsize, other._values.itemsize)
            or self._axis == self.ndim - 1
            or other._axis == max(other.ndim - 2, 0)
        ):
            return self.dequantize() @ other.dequantize()
        a, b = self._values, other._values
        sums = centred_product(
            a[None] if a.ndim == 1 else a,
            self._aligned("matmul", self._zero_point),
            b[:, None] if b.ndim == 1 else b,
            other._aligned("matmul", other._zero_point),
        )
        product = scaled(
            sums, self._aligned("matmul", self._scale), other._aligned("matmul", other._scale)
        )
        if a.ndim == 1:
            return product[0, 0] if b.ndim == 1 else product[..., 0, :]
        return product[..., 0] if b.ndim == 1 else product


def _assembled(
    values: Tensor, scale: Tensor, zero_point: Tensor, axis: int | None
) -> QuantizedTensor:
    """From parts that have been checked."""
    made = object.__new__(QuantizedTensor)
    made._values, made._scale, made._zero_point, made._axis = values, scale, zero_point, axis
    return made


def quantize(
    x: TensorLike,
    dtype: DTypeLike = _INT8,
    *,
    scale: TensorLike = None,
    zero_point: TensorLike = None,
    axis: SupportsIndex | None = None,
    symmetric: bool = False,
) -> QuantizedTensor:
    """Divide by the scale, round half to even, add the zero point and saturate.

    Without `scale`, the parameters come from the data's range, zero included: for each channel if
    `axis` is given. `symmetric` puts the zero point at the middle code.

    >>> tc.quantize([0.25, 0.75, 100.0], scale=0.5).values
    Tensor([  0,   2, 127], dtype=int8)
    """
    name = "quantize"
    data = x if isinstance(x, Tensor) else asarray(x)
    code = codes.code_dtype(name, dtype)
    along = codes.channel_axis(name, axis, data.ndim)
    if scale is None:
        if zero_point is not None:
            raise ValueError(f"quantize: zero_point {zero_point} needs a scale")
        scale, zero_point = codes.calibrate(data, code, along, symmetric)
    elif zero_point is None:
        zero_point = codes.middle_code(code) if symmetric else 0
    elif symmetric and (asarray(zero_point) != (middle := codes.middle_code(code))).any():
        raise ValueError(f"quantize: a symmetric {code} zero_point is {middle}, not {zero_point}")
    scale = codes.checked_scale(name, scale, data, along)
    zero_point = codes.checked_zero_point(name, zero_point, data, along, code)
    return _assembled(codes.encode(data, scale, zero_point, along, code), scale, zero_point, along)
