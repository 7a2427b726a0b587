"""Draws cases at random: the call, its spelling, and its operands' dtypes, shapes and layouts."""

import math
import re
from collections.abc import Callable
from operator import attrgetter
from random import Random

import numpy as np

from bench import calls
from bench.calls import Call
from bench.case import SAME, Case

SMALL = 1000  # elements
HALVES = ("float16", "bfloat16")
# By kind, with the everyday ones repeated.
DTYPES = {
    "b": ["bool"],
    "i": ["int8", "int16", "int32", "int32", "int64", "int64"],
    "u": ["uint8", "uint8", "uint16", "uint32", "uint64"],
    "f": [*HALVES, *["float32", "float64"] * 6],
    "c": ["complex64", "complex128"],
}
STRIDED = ["fortran({})", "stepped({})", "padded({})", "flipped({}, -1)", "broadcast({}, 0)"]
CONTIGUOUS = ["{}"]
MOSTLY_CONTIGUOUS = CONTIGUOUS * 10 + STRIDED


class Drawing:
    """Each public method draws a case of the group that it is named after."""

    def __init__(self, seed: str, max_bytes: float) -> None:
        self.random = Random(seed)
        self.pick = self.random.choice
        self.max_bytes = max_bytes

    def small(self) -> Case:
        table = self.pick([calls.ELEMENTWISE] * 3 + [calls.REDUCTIONS, calls.VIEWS])
        return self._case(self.pick(table), MOSTLY_CONTIGUOUS, small=True)

    def contiguous(self) -> Case:
        return self._case(self.pick(calls.ELEMENTWISE), CONTIGUOUS)

    def strided(self) -> Case:
        return self._case(self.pick(calls.ELEMENTWISE)._replace(min_ndim=2), STRIDED)

    def reductions(self) -> Case:
        return self._case(self.pick(calls.REDUCTIONS), MOSTLY_CONTIGUOUS)

    def indexing(self) -> Case:
        return self._case(self.pick(calls.INDEXING), MOSTLY_CONTIGUOUS, self._one_in(4))

    def others(self) -> Case:
        return self._case(self.pick(calls.OTHERS), MOSTLY_CONTIGUOUS, self._one_in(4))

    def chains(self) -> Case:
        code = "(a + b)"
        for step in self.random.sample(calls.STEPS, self.random.randint(2, 5)):
            code = step.format(code)
        code = self.pick(["{}", "{}", "({}).sum(-1)"]).format(code)
        call = Call(code, "f", numpy=code, cost=4, half=False)
        return self._case(call, MOSTLY_CONTIGUOUS, self._one_in(6))

    def matmul(self) -> Case:
        """Not the large floating-point products, which are BLAS's work in every library."""
        dtype = self._dtype(calls.NUMBERS, half=True)
        has_blas = dtype.startswith(("float", "complex")) and dtype not in HALVES
        limit = self.max_bytes / _itemsize(dtype)
        while True:
            m, k, n = (self._between(1, self.pick([8, 200, 100_000])) for _ in range(3))
            batch = self.pick([1, 1, self._between(2, 100_000)])
            fits = batch * max(m * k, k * n, m * n) <= limit
            if fits and min(m, k, n) < 128 and batch * m * k * n < (5e8 if has_blas else 2e7):
                break
        left = (batch, m, k) if batch > 1 else (m, k)
        right = (batch, k, n) if batch > 1 and self._one_in(2) else (k, n) if n > 1 else (k,)
        domain = (0, 0.5) if dtype in HALVES else None
        operands = {
            name: self.pick(["{}", "{}", "fortran({})"]).format(_rand(shape, dtype, domain))
            for name, shape in {"a": left, "b": right}.items()
        }
        code = self.pick(["a @ b", "a @ b", "xp.matmul(a, b)", "np.matmul(a, b)"])
        return Case(
            _name(code, operands),
            _statements(operands),
            code,
            torch="a @ b",
            reference="(a.astype('float32') @ b).astype(a.dtype)" if dtype in HALVES else "",
            net_of_dispatch=code.startswith("np."),
        )

    def _one_in(self, n: int) -> bool:
        return self.random.randrange(n) == 0

    def _between(self, low: float, high: float) -> int:
        """Every order of magnitude is equally likely."""
        return round(math.exp(self.random.uniform(math.log(low), math.log(max(low, high)))))

    def _dtype(self, kinds: str, half: bool) -> str:
        return self.pick([d for kind in kinds for d in DTYPES[kind] if half or d not in HALVES])

    def _shape(self, size: int, ndim: int) -> tuple[int, ...]:
        lengths = []
        for _ in range(ndim - 1):
            lengths.append(min(size, self._between(2, self.pick([8, size**0.5]))))
            size //= lengths[-1]
        return tuple(self.random.sample([*lengths, size], ndim))

    def _spelling(self, call: Call) -> str:
        """A function call that NumPy spells alike may become a method or an `np.` call."""
        match = re.fullmatch(r"xp\.([\w.]+)\((\(?[a-z]+)(?:, ([^+[]*))?\)", call.code)
        if not match or call.numpy:
            return call.code
        name, first, rest = match.groups("")
        ways = [call.code, call.code]
        function = attrgetter(name)(np)
        is_dispatched = isinstance(function, np.ufunc) or hasattr(function, "_implementation")
        if is_dispatched and "xp." not in rest:
            ways.append(f"np.{call.code.removeprefix('xp.')}")
        if first == "a" and callable(getattr(np.ndarray, name, None)) and name != "sort":
            ways.append(f"a.{name}({rest})")
        return self.pick(ways)

    def _case(self, call: Call, layouts: list[str], small: bool = False) -> Case:
        dtype = self._dtype(call.kinds, call.half)
        other = self._dtype("if", half=False)
        slowness = call.cost * (4 if dtype in HALVES else 1)
        largest = self.max_bytes / max(_itemsize(dtype), 2) / slowness
        size = self._between(1, SMALL) if small else self._between(SMALL, largest)
        shape = self._shape(size, self.random.randint(call.min_ndim, 4 if size > 100 else 2))
        axis = self.random.randrange(len(shape))
        axes = self.pick([None, axis, axis, tuple(sorted({0, axis}))])
        fields = {"shape": shape, "dtype": dtype, "other": other, "axis": axis, "axes": axes}
        fields["n"] = self._between(2, 40)

        words = set(re.findall(r"\w+", call.code))
        is_written = "; " in call.code
        layout = self.pick([x for x in layouts if not (is_written and "broadcast" in x)])
        operands = {"a": layout.format(_rand(shape, dtype, call.domain))}
        if "b" in words:
            is_plain_arithmetic = re.fullmatch(r"a [-+*<>] b", call.code) and dtype not in HALVES
            its_dtype = other if is_plain_arithmetic and self._one_in(3) else dtype
            its_shape = shape
            if layouts is STRIDED and self._one_in(3):
                its_shape = tuple(self.pick([length, 1]) for length in shape)
            layout = self.pick(layouts + CONTIGUOUS * 3)
            operands["b"] = layout.format(_rand(its_shape, its_dtype, call.domain))
        extras = {name: x.format(**fields) for name, x in calls.OPERANDS.items() if name in words}

        function, code = call.code.format(**fields), self._spelling(call).format(**fields)
        torch = function if call.torch == SAME else call.torch and call.torch.format(**fields)
        is_inexact = dtype.startswith(("float", "bfloat", "complex"))
        reference = ""
        if call.accumulates and is_inexact:
            # Rounded, so that the spread of equal values is 0.
            wide = function.replace("(a,", "(a * np.float64(1),") + ".round(12)"
            reference = f"x = {wide}; x.astype(a.dtype if np.iscomplexobj(x) else a.real.dtype)"
        return Case(
            _name(code, operands),
            _statements(operands | extras),
            code,
            numpy=(call.numpy or code).format(**fields).replace("xp.bfloat16", "'bfloat16'"),
            torch=None if "flipped" in str(operands) else torch,  # it has no negative strides
            reference=reference,
            tolerance=0.03 if reference else None,
            net_of_dispatch=code.startswith("np."),
        )


GROUPS: dict[str, Callable[[Drawing], Case]] = {
    name: method for name, method in vars(Drawing).items() if not name.startswith("_")
}


def _itemsize(dtype: str) -> int:
    return 2 if dtype in HALVES else np.dtype(dtype).itemsize


def _rand(shape: tuple[int, ...], dtype: str, domain: tuple[float, float] | None) -> str:
    bounds = f", {domain[0]}, {domain[1]}" if domain and "float" in dtype else ""
    return f"rand({shape}, {dtype!r}{bounds})"


def _statements(operands: dict[str, str]) -> str:
    return "; ".join(f"{name} = {value}" for name, value in operands.items())


def _name(code: str, operands: dict[str, str]) -> str:
    """Such as `a + b; fortran int8 3x70, int8 70`."""
    parts = []
    for value in operands.values():
        ((layout, shape, dtype),) = re.findall(r"(?:(\w+)\()?rand\(\((.*?),?\), '(\w+)'", value)
        parts.append(f"{layout} {dtype} {shape.replace(', ', 'x')}".strip())
    return f"{code.removesuffix('; a')}; {', '.join(parts)}"
