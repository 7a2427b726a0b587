"""Draws from a generator. The libraries' streams differ, so their statistics are compared."""

from bench.case import Case, Spelling

GENERATOR = "g = xp.random.default_rng(0)"
SIZE = 2_000_003


def draw(name: str, code: str, torch: str | None, inputs: str = "", small: bool = False) -> Case:
    return Case(
        name,
        inputs,
        code,
        setup=GENERATOR,
        torch=None if torch is None else Spelling("torch", torch),
        compare="np.array(answer.shape)" if small else "np.percentile(answer, [10, 30, 70, 90])",
        tolerance=0.03,
    )


CASES = [
    draw("10 uniform", "g.random(10)", "xp.rand(10, dtype=xp.float64)", small=True),
    draw("10 integers", "g.integers(0, 6, 10)", "xp.randint(0, 6, (10,))", small=True),
    draw("1000 normal", "g.normal(size=1000)", "xp.randn(1000, dtype=xp.float64)", small=True),
    draw("2M uniform, float32", f"g.random({SIZE}, 'float32')", f"xp.rand({SIZE})"),
    draw(
        "2M uniform in a range, float64",
        f"g.uniform(-2, 3, {SIZE})",
        f"xp.empty({SIZE}, dtype=xp.float64).uniform_(-2, 3)",
    ),
    draw("2M normal, float32", f"g.standard_normal({SIZE}, 'float32')", f"xp.randn({SIZE})"),
    draw("2M normal, float64", f"g.standard_normal({SIZE})", f"xp.randn({SIZE}, dtype=xp.float64)"),
    draw(
        "2M normal around a tensor",
        "g.normal(a, 0.5)",
        "xp.normal(a, 0.5)",
        f"a = rand({SIZE}, 'float64')",
    ),
    draw("2M integers to 1000", f"g.integers(1000, size={SIZE})", f"xp.randint(1000, ({SIZE},))"),
    draw(
        "2M integers to 1e12", f"g.integers(10**12, size={SIZE})", f"xp.randint(10**12, ({SIZE},))"
    ),
    draw(
        "2M bytes",
        f"g.integers(256, size={SIZE}, dtype='uint8')",
        f"xp.randint(256, ({SIZE},), dtype=xp.uint8)",
    ),
    draw("permutation of 50k", "g.permutation(50_021)", "xp.randperm(50_021)"),
    draw("permutation of 2M", f"g.permutation({SIZE})", f"xp.randperm({SIZE})"),
    draw("shuffle 1M", "g.shuffle(a); a", "a[xp.randperm(len(a))]", "a = rand(1_000_003)"),
    draw("shuffle 50k rows", "g.shuffle(a); a", "a[xp.randperm(len(a))]", "a = rand((50_021, 30))"),
]
