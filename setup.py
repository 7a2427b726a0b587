"""Builds every Cython source in the package; see docs/architecture.md for the layout."""

import os
import platform
import sys
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).parent))
from tools import openmp, ptx, templates

PACKAGE = Path("tensorcore")
KERNELS = PACKAGE / "_cpu" / "kernels"
JOBS = len(os.sched_getaffinity(0))

DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "infer_types": True,
    "auto_pickle": False,
    # Public classes turn `binding` off, because only then is the type of `self` checked. These two
    # keep the signatures of their methods.
    "embedsignature": True,
    "embedsignature.format": "clinic",
}
# Contraction stays off so that vector bodies, scalar tails and the GPU all round alike.
FLAGS = [
    "-std=c++17",
    "-g0",
    "-fvisibility=hidden",
    "-fno-plt",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-strict-aliasing",
    "-Wno-psabi",
]
# Outside the kernels, a vector that copies two fields just stored must wait for all earlier stores.
PLAIN_FLAGS = ["-O2", "-fno-tree-slp-vectorize"]
ISA_FLAGS: dict[str, list[str]] = {"baseline": []}
if platform.machine() == "x86_64":
    ISA_FLAGS["avx2"] = ["-march=x86-64-v3", "-mtune=haswell"]
    ISA_FLAGS["avx512"] = ["-march=x86-64-v4", "-mtune=icelake-server", "-mprefer-vector-width=512"]
# Naming one instruction set shortens the edit-and-build cycle.
if only_isa := os.environ.get("TENSORCORE_BUILD_ISA"):
    ISA_FLAGS = {only_isa: ISA_FLAGS[only_isa]}
# For `make sanitize`. These come last, so they override the flags above.
SANITIZERS = ["-fsanitize=address,undefined"] if os.environ.get("TENSORCORE_BUILD_SANITIZE") else []
CHECK_FLAGS = [*SANITIZERS, "-O0", "-g1", "-DCYTHON_USE_FREELISTS=0"] if SANITIZERS else []


def extension(module: Path, source: Path, flags: list[str]) -> Extension:
    return Extension(
        ".".join(module.parts),
        [str(source)],
        language="c++",
        include_dirs=[".", "include", numpy.get_include()],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
            ("CYTHON_CLINE_IN_TRACEBACK", "0"),
        ],
        extra_compile_args=FLAGS + flags + CHECK_FLAGS,
        extra_link_args=[*SANITIZERS] or ["-s"],
        depends=[str(path) for root in (Path("include"), PACKAGE) for path in root.rglob("*.hpp")],
    )


def extensions() -> list[Extension]:
    found = []
    for template in sorted(PACKAGE.rglob("*.pyx.tp")):
        module = template.with_name(template.name.removesuffix(".pyx.tp"))
        if template.parent != KERNELS:
            found.append(extension(module, templates.render_module(template, module), PLAIN_FLAGS))
            continue
        for isa, flags in ISA_FLAGS.items():
            variant = module.with_name(f"{module.name}_{isa}")
            source = templates.render_module(template, variant, isa=isa)
            found.append(extension(variant, source, ["-O3", *flags]))
    for source in sorted(PACKAGE.rglob("*.pyx")):
        found.append(extension(source.with_suffix(""), source, PLAIN_FLAGS))
    return found


class BuildExtensions(build_ext):
    def finalize_options(self) -> None:
        if self.editable_mode:
            # pip offers a temporary folder, in which everything would be compiled again.
            platform_tag = f"{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
            self.build_lib = f"build/lib.{platform_tag}"
        super().finalize_options()

    def build_extensions(self) -> None:
        translated = cythonize(
            self.extensions,
            build_dir="build/cython",
            include_path=["."],
            nthreads=JOBS,
            compiler_directives=DIRECTIVES,
        )
        for module in translated:
            self.ext_map[module.name].sources = module.sources
        self.parallel = JOBS
        openmp.configure(self, self.ext_map["tensorcore._cpu.threads"])
        super().build_extensions()
        self.copy_tree("include", str(self.build_lib / PACKAGE / "include"))
        ptx.build(Path(self.build_lib), JOBS)

    def copy_extensions_to_source(self) -> None:
        super().copy_extensions_to_source()
        openmp.copy_to_source(self)
        ptx.copy_to_source(Path(self.build_lib))


if __name__ == "__main__":
    templates.render_stubs()
    setup(cmdclass={"build_ext": BuildExtensions}, ext_modules=extensions())
