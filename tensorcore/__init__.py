"""A light tensor library that behaves like NumPy and uses every core or a CUDA GPU."""

# Every name without an underscore is public.
# mypy: implicit-reexport
# ruff: noqa: F401

import typing as _stdlib_typing  # `_typing` is one of our modules
from importlib import import_module as _import_module
from math import e, inf, nan, pi

import numpy as _np

try:
    import tensorcore._cpu.backend as _cpu_backend  # registers itself
except ModuleNotFoundError as _error:
    if _error.name != "tensorcore._cpu.backend":
        raise
    raise ImportError(
        f"{__path__[0]} is tensorcore's source, and has not been built for this Python. To use an "
        "installed tensorcore, start Python in another folder; to build this one, run `make build`"
    ) from None
from tensorcore import _dask, _elements, _inspection, _pickling, lib, linalg, random
from tensorcore._callbacks import from_shape_fn, fromfunction, map
from tensorcore._config import __version__, show_config
from tensorcore._core.backend import register_device_type as _register_device_type
from tensorcore._core.device import Device
from tensorcore._core.dtypes import as_dtype as _as_dtype
from tensorcore._core.errors import DeviceError, ReadOnlyError
from tensorcore._core.headers import get_include
from tensorcore._core.layout import Layout
from tensorcore._core.storage import Storage
from tensorcore._cpu.allocators import use_allocator
from tensorcore._cpu.arena import Arena
from tensorcore._cpu.threads import get_num_threads, set_num_threads
from tensorcore._dtype_functions import can_cast, finfo, iinfo, isdtype, result_type
from tensorcore._files import load, save
from tensorcore._fusion import fuse, fused_passes
from tensorcore._grids import broadcast_arrays, broadcast_shapes, diag, meshgrid, trace
from tensorcore._memory import empty_cache, memory_stats
from tensorcore._numpy import methods as _methods
from tensorcore._numpy.names import *  # noqa: F403
from tensorcore._padding import pad
from tensorcore._quantization.quantized import QuantizedTensor, quantize
from tensorcore._sets import isin, unique_all, unique_counts, unique_inverse, unique_values
from tensorcore._tensor import dispatch as _dispatch
from tensorcore._tensor.arithmetic import (
    allclose,
    array_equal,
    clip,
    imag,
    isclose,
    real,
    round,
    where,
)
from tensorcore._tensor.creation import (
    array,
    asarray,
    ascontiguousarray,
    asfortranarray,
    astype,
    copy,
    empty,
    empty_like,
    eye,
    from_dlpack,
    from_layout,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from tensorcore._tensor.cumulative import cumprod, cumsum, cumulative_prod, cumulative_sum
from tensorcore._tensor.dynamic import DynamicTensor
from tensorcore._tensor.elementwise import *  # noqa: F403
from tensorcore._tensor.joining import (
    append,
    array_split,
    atleast_1d,
    atleast_2d,
    atleast_3d,
    column_stack,
    concat,
    dstack,
    hstack,
    split,
    stack,
    unstack,
    vstack,
)
from tensorcore._tensor.manipulation import (
    broadcast_to,
    diagonal,
    expand_dims,
    flip,
    matrix_transpose,
    moveaxis,
    permute_dims,
    ravel,
    reshape,
    squeeze,
    swapaxes,
)
from tensorcore._tensor.norms import count_nonzero
from tensorcore._tensor.ordering import argsort, searchsorted, sort
from tensorcore._tensor.products import (
    dot,
    inner,
    matmul,
    matvec,
    outer,
    tensordot,
    vdot,
    vecdot,
    vecmat,
)
from tensorcore._tensor.read_only import as_read_only_tensor, read_only_tensor
from tensorcore._tensor.scalar import Scalar
from tensorcore._tensor.selection import (
    argwhere,
    bincount,
    compress,
    flatnonzero,
    nonzero,
    put_along_axis,
    repeat,
    take,
    take_along_axis,
)
from tensorcore._tensor.shifting import diff, roll, tile, tril, triu
from tensorcore._tensor.spacing import arange, linspace
from tensorcore._tensor.statistics import (
    all,
    any,
    argmax,
    argmin,
    max,
    mean,
    min,
    prod,
    std,
    sum,
    var,
)
from tensorcore._tensor.tensor import ReadOnlyTensor, Tensor

bool = _np.dtype("bool")
int8 = _np.dtype("int8")
int16 = _np.dtype("int16")
int32 = _np.dtype("int32")
int64 = _np.dtype("int64")
uint8 = _np.dtype("uint8")
uint16 = _np.dtype("uint16")
uint32 = _np.dtype("uint32")
uint64 = _np.dtype("uint64")
float16 = _np.dtype("float16")
float32 = _np.dtype("float32")
float64 = _np.dtype("float64")
complex64 = _np.dtype("complex64")
complex128 = _np.dtype("complex128")
bfloat16: _np.dtype  # made on first use, because ml_dtypes is slow to import

newaxis = None
__array_api_version__ = _inspection.VERSIONS[-1]
__array_namespace_info__ = _inspection.NamespaceInfo


if _stdlib_typing.TYPE_CHECKING:
    from tensorcore import cuda, fft
else:  # a type checker that saw this would accept any name

    def __getattr__(name: str) -> _stdlib_typing.Any:
        if name == "bfloat16":
            return _as_dtype(name)
        if name in ("cuda", "fft"):
            return _import_module(f"tensorcore.{name}")
        raise AttributeError(f"module 'tensorcore' has no attribute {name!r}")


_methods.add_to_tensor()
_dask.register()
_dispatch.register_on_first_call(lambda: _import_module("tensorcore._numpy.natives").register())
_register_device_type(
    "cuda", lambda device: _import_module("tensorcore._cuda.backend").CudaBackend(device)
)

__all__ = sorted({name for name in globals() if not name.startswith("_")} | {"bfloat16"})
