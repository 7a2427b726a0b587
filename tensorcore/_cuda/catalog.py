"""Which kernels exist, what they are called, and their CUDA C++ source.

Pure Python, because the build reads it too. Element-wise and reduction kernels follow from the op
and reduction tables. Any kernels/NAME.cu is a module as well, with no entry needed here.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tensorcore._core.dtype_table import BY_NAME, DTYPES, DTypeInfo, computed_in
from tensorcore._core.op_table import LOOPS, Loop
from tensorcore._core.reduction_table import REDUCERS

KERNELS = Path(__file__).parent / "kernels"
PTX = Path(__file__).parent / "ptx"

PREAMBLE = "using namespace tensorcore;\nusing namespace tensorcore::gpu;\n"
_COSTLY_PER_GROUP = 6
_COMMON = ("bool", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64")


class Group(NamedTuple):
    """Loops of one signature that share their kernels, which choose between them at run time."""

    module: str
    name: str
    loops: tuple[Loop, ...]

    @property
    def forms(self) -> tuple[str, ...]:
        first = self.loops[0]
        turns_tiles = not _is_costly(first) and first.op.arity <= 2
        return ("packed", "strided", "tiled") if turns_tiles else ("packed", "strided")


class Fold(NamedTuple):
    """The kernels of one reduction."""

    module: str
    name: str
    functor: str
    state: str
    loads: DTypeInfo  # what its first input is converted to, if it is anything else

    @property
    def forms(self) -> tuple[str, ...]:
        if self.loads.name in _COMMON:
            return ("strided", "packed", "columns", "short")
        return ("strided",) if self.loads.kind == "c" else ("strided", "packed")

    @property
    def merger(self) -> str:
        return "merge_" + self.state.lower().replace("<", "_").removesuffix(">")


class Product(NamedTuple):
    """The kernels of a matrix product."""

    left: DTypeInfo
    right: DTypeInfo
    out: DTypeInfo

    @property
    def name(self) -> str:
        return f"{self.left.ctype}_{self.right.ctype}"

    @property
    def accumulator(self) -> str:
        if self.out.kind in "iu":
            return "i64" if self.out.itemsize == 8 else "i32"
        return computed_in(self.out).ctype

    @property
    def tile_sides(self) -> tuple[int, ...]:
        return (64, 128) if self.accumulator == "f32" else (64,)

    @property
    def fold(self) -> Fold:
        """The same product as a reduction, for factors too thin to fill a tile."""
        term = self.accumulator
        state = {"b8": "Maximum<b8>", "f32": "Sum<f64>", "c64": "Sum<c128>", "i32": "Sum<i64>"}
        return Fold(
            "dot",
            f"dot_{self.name}",
            f"Term<{term}, {self.left.ctype}, {self.right.ctype}>",
            state.get(term, f"Sum<{term}>"),
            self.left,
        )


def _is_costly(loop: Loop) -> bool:
    return loop.op.cost >= 3 or (loop.op.borrows_complex and loop.inputs[0].kind == "c")


@cache
def groups() -> tuple[Group, ...]:
    # Costly loops come in small groups of their own: a kernel needs as many registers as its
    # greediest loop, and the driver compiles all of it on first use.
    alike = defaultdict(list)
    for loop in LOOPS:
        alike[loop.inputs, loop.result, loop.widened.inputs, _is_costly(loop)].append(loop)
    found = []
    for (inputs, _, _, costly), loops in alike.items():
        module = "map_" + max(inputs, key=lambda dtype: (dtype.itemsize, dtype.code)).ctype
        size = _COSTLY_PER_GROUP if costly else len(loops)
        for start in range(0, len(loops), size):
            found.append(Group(module, f"map_{loops[start].name}", tuple(loops[start:][:size])))
    return tuple(found)


@cache
def group_of(loop_number: int) -> tuple[Group, int]:
    """The group that runs LOOPS[loop_number], and the loop's place in it."""
    loop = LOOPS[loop_number]
    return next((group, group.loops.index(loop)) for group in groups() if loop in group.loops)


@cache
def folds() -> dict[tuple[str, int, int], Fold]:
    """By kind, the code of the reducer's dtype, and that of the dtype in memory."""
    found = {}
    for kind, dtype, _, state in REDUCERS:
        family, _, parameter = state.lower().removesuffix(">").partition("<")
        for stored in DTYPES:
            if computed_in(stored) == dtype:
                name = "_".join(filter(None, [family, parameter, "of", stored.ctype]))
                functor = f"Element<{dtype.ctype}, {stored.ctype}>"
                fold = Fold(f"reduce_{family}", name, functor, state, stored)
                found[kind, dtype.code, stored.code] = fold
    return found


def fold_of(kind: str, dtype: int, stored: int) -> Fold:
    return folds().get((kind, dtype, stored)) or folds()[kind, dtype, dtype]


@cache
def products() -> dict[tuple[int, int], Product]:
    """By the factors' dtype codes. An 8-bit product's int32 is narrowed as it is stored."""
    int8, uint8, int32 = BY_NAME["int8"], BY_NAME["uint8"], BY_NAME["int32"]
    rows = [Product(dtype, dtype, dtype) for dtype in DTYPES]
    rows += [Product(int8, uint8, int32), Product(uint8, int8, int32)]
    return {(row.left.code, row.right.code): row for row in rows}


def formula_of(loop: Loop) -> tuple[str, list[str]]:
    """The function that computes one widened element, and the lines that must precede a call."""
    function = f"formulas::{loop.op.name}"
    if not _is_costly(loop):
        return function, []
    inputs, result = loop.widened.inputs, loop.widened.result.ctype
    parameters = ", ".join(f"{dtype.ctype} x{k}" for k, dtype in enumerate(inputs))
    names = ", ".join(f"x{k}" for k in range(len(inputs)))
    call, function = f"{function}({names})", f"call_{loop.name}"
    return function, [f"TC_OUTLINED {result} {function}({parameters}) {{ return {call}; }}"]


def _group_source(group: Group) -> str:
    first, wide = group.loops[0], group.loops[0].widened
    inputs, result = wide.inputs, wide.result.ctype
    lines, cases = [], []
    for variant, loop in enumerate(group.loops):
        function, definitions = formula_of(loop)
        lines += definitions
        elements = ", ".join(f"x{k}[i]" for k in range(len(inputs)))
        value = f"make_pack<{result}, N>([&](int i) {{ return {function}({elements}); }})"
        label = "default" if loop is group.loops[-1] else f"case {variant}"
        cases.append(f"            {label}: y = {value}; break;")
    types = ", ".join(dtype.ctype for dtype in (first.result, *first.inputs))
    lines += [
        f"struct {group.name} : Signature<1, {types}> {{",
        "    template <int N> static TC_DEVICE void apply(int variant, Values<N>& values) {",
        *(
            f"        auto x{k} = cast<{dtype.ctype}>(get<{k + 1}>(values));"
            for k, dtype in enumerate(inputs)
        ),
        f"        Pack<{result}, N> y;",
        "        switch (variant) {",
        *cases,
        "        }",
        f"        get<0>(values) = cast<{first.result.ctype}>(y);",
        "    }",
        "};",
        *(f"TC_MAP_KERNEL({group.name}, {form})" for form in group.forms),
    ]
    return "\n".join(lines)


def _fold_sources(fold: Fold) -> list[str]:
    return [
        f"using {fold.name} = {fold.functor};",
        *(f"TC_REDUCE_KERNEL({fold.name}, {fold.state}, {form})" for form in fold.forms),
        f"TC_KERNEL({fold.merger}, ReduceArguments<1>) {{ reduce_states<{fold.state}>(args); }}",
    ]


def _product_source(product: Product, side: int) -> str:
    types = f"{product.accumulator}, {product.left.ctype}, {product.right.ctype}"
    return (
        f"TC_KERNEL(matmul_{product.name}_{side}, MatmulArguments) "
        f"{{ matmul_tiled<{types}, {side // 16}>(args); }}"
    )


def sources() -> dict[str, str]:
    """The source of every module, by name."""
    headers, parts = {}, defaultdict(list)
    for group in groups():
        formulas = "complex_formulas" if group.module.startswith("map_c") else "formulas"
        headers[group.module] = [f"<tensorcore/{formulas}.hpp>", '"map.hpp"']
        parts[group.module].append(_group_source(group))
    for fold in [*folds().values(), *(product.fold for product in products().values())]:
        headers[fold.module] = ['"reduce.hpp"']
        parts[fold.module] += _fold_sources(fold)
    headers["matmul"] = ['"matmul.hpp"']
    for product in products().values():
        parts["matmul"] += [_product_source(product, side) for side in product.tile_sides]
    generated = {
        name: "".join(f"#include {header}\n" for header in headers[name])
        + "\n".join([PREAMBLE, *dict.fromkeys(parts[name]), ""])
        for name in parts
    }
    return generated | {path.stem: path.read_text() for path in sorted(KERNELS.glob("*.cu"))}
