"""Writes the functor of a fused program, and compiles each form of its kernel on first use."""

import weakref
from collections import deque
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tensorcore._core.dtype_table import DTYPES
from tensorcore._core.errors import DeviceError
from tensorcore._core.headers import get_include
from tensorcore._core.op_table import LOOPS
from tensorcore._cuda import catalog, nvrtc
from tensorcore._cuda.signatures import installed_compiler, target_for

if TYPE_CHECKING:
    from tensorcore._cuda.backend import Context

# Kernels that nothing refers to. A stream may still hold a launch of one.
_retired: "deque[tuple[Context, int]]" = deque()


class Recipe(NamedTuple):
    """All that the source of a program depends on: no shape, stride or scalar's value.

    Values are numbered as the functor's operands, and the steps' results follow them.
    """

    dtypes: tuple[int, ...]  # the codes of the outputs, then of the inputs
    outputs: tuple[int, ...]  # the value of each
    steps: tuple[tuple[int, ...], ...]  # a position in LOOPS, then the arguments
    reduction: str | None  # the kind that takes the only output


@cache
def can_compile() -> bool:
    try:
        installed_compiler()
    except DeviceError:
        return False
    return True


def fold_of(kind: str, recipe: Recipe) -> catalog.Fold:
    """The eager reduction that has the same state, and so the same merging kernel."""
    return catalog.fold_of(kind, recipe.dtypes[0], recipe.dtypes[0])


def source_of(recipe: Recipe, form: str) -> str:
    """The kernel fused_<form>. Each step converts and rounds as its eager kernel does."""
    dtypes = [DTYPES[code] for code in recipe.dtypes]
    loops = [LOOPS[step[0]] for step in recipe.steps]
    inputs = range(len(recipe.outputs), len(dtypes))
    body = [f"auto v{k} = get<{k}>(values);" for k in inputs]
    outlined = []
    for number, (loop, step) in enumerate(zip(loops, recipe.steps, strict=True), len(dtypes)):
        function, definitions = catalog.formula_of(loop)
        outlined += definitions
        elements = ", ".join(
            f"convert<{wide.ctype}>(convert<{dtype.ctype}>(v{value}[i]))"
            for value, dtype, wide in zip(step[1:], loop.inputs, loop.widened.inputs, strict=True)
        )
        body.append(
            f"auto v{number} = cast<{loop.result.ctype}>(make_pack<{loop.widened.result.ctype}, N>("
            f"[&](int i) {{ return {function}({elements}); }}));"
        )
    for k, value in enumerate(recipe.outputs):
        body.append(f"get<{k}>(values) = cast<{dtypes[k].ctype}>(v{value});")

    if recipe.reduction is None:
        header, kernel = "map", f"TC_MAP_KERNEL(fused, {form})"
    else:
        state = fold_of(recipe.reduction, recipe).state
        header, kernel = "reduce", f"TC_REDUCE_KERNEL(fused, {state}, {form})"
    has_complex = any(dtype.kind == "c" for loop in loops for dtype in loop.inputs)
    types = ", ".join(dtype.ctype for dtype in dtypes)
    lines = [
        f"#include <tensorcore/{'complex_formulas' if has_complex else 'formulas'}.hpp>",
        f'#include "{header}.hpp"',
        catalog.PREAMBLE,
        *dict.fromkeys(outlined),
        f"struct fused : Signature<{len(recipe.outputs)}, {types}> {{",
        "    template <int N> static TC_DEVICE void apply(int, Values<N>& values) {",
        *(f"        {line}" for line in body),
        "    }",
        "};",
        kernel,
    ]
    return "\n".join(lines)


def _unload_retired() -> None:
    from cuda.bindings import driver  # type: ignore[import-untyped]

    while True:
        try:
            context, kernel = _retired.popleft()
        except IndexError:
            return
        context.synchronize()
        with context:
            status, module = driver.cuFuncGetModule(kernel)
            if status or (status := driver.cuModuleUnload(module)[0]):
                raise DeviceError(f"cuda: unloading a fused kernel failed with {status.name}")


class Kernels:
    """The kernels of one program on one GPU. They stay loaded for as long as this lives."""

    def __init__(self, context: "Context", recipe: Recipe) -> None:
        self._context, self._recipe = context, recipe
        self.forms = ["packed", "strided"]
        self.forms += ["tiled"] if recipe.reduction is None else ["columns", "short", "merger"]

    def load(self, form: str) -> int:
        context, source = self._context, source_of(self._recipe, form)
        options = [*nvrtc.OPTIONS, f"-I{get_include()}", f"-I{catalog.KERNELS}"]
        target = target_for(context.architecture)
        compiled = installed_compiler().compile(source, "fused.cu", target, options)
        _unload_retired()
        kernel = context.load(compiled.image, f"fused_{form}")
        weakref.finalize(self, _retired.append, (context, kernel))
        return kernel
