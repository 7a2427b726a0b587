"""NVRTC, loaded by path. Pure Python, because the build uses it too.

cuda-python's binding cannot be told which NVRTC to load, and the build must have the pinned one.
"""

import ctypes
import locale
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

# What tensorcore's own kernels are compiled with. Contraction is off so that they round as the
# CPU loops do.
OPTIONS = ("--std=c++17", "--fmad=false", "-default-device")


class CompileError(ValueError):
    """CUDA C++ did not compile. The message holds the compiler's log."""


class Compiled(NamedTuple):
    image: bytes
    symbols: list[str]  # the linker's name for each expression


@contextmanager
def _keeping_locale() -> Iterator[None]:
    """NVRTC switches the process and the thread to the C locale, where open() assumes ASCII."""
    uselocale = ctypes.CFUNCTYPE(c_void_p, c_void_p)(("uselocale", ctypes.CDLL(None)))
    of_process, of_thread = locale.setlocale(locale.LC_ALL), uselocale(None)
    try:
        yield
    finally:
        locale.setlocale(locale.LC_ALL, of_process)
        uselocale(of_thread)


class Compiler:
    def __init__(self, library: str | Path) -> None:
        # NVRTC opens its built-ins by name, and a wheel's folder is on no search path.
        for builtins in Path(library).parent.glob("libnvrtc-builtins.so.*"):
            ctypes.CDLL(str(builtins))
        self._library = ctypes.CDLL(str(library))
        self._library.nvrtcGetErrorString.restype = c_char_p
        major, minor = c_int(), c_int()
        self._call("nvrtcVersion", byref(major), byref(minor))
        self.version = (major.value, minor.value)

    def architectures(self) -> list[int]:
        count = c_int()
        self._call("nvrtcGetNumSupportedArchs", byref(count))
        numbers = (c_int * count.value)()
        self._call("nvrtcGetSupportedArchs", numbers)
        return list(numbers)

    @_keeping_locale()
    def compile(
        self,
        source: str,
        name: str,
        target: str,
        options: Sequence[str],
        expressions: Sequence[str] = (),
    ) -> Compiled:
        """PTX for a `target` such as compute_75, or machine code for one such as sm_90.

        `expressions` name kernels in C++, which instantiates them if they are templates.
        """
        program = c_void_p()
        self._call(
            "nvrtcCreateProgram", byref(program), source.encode(), name.encode(), 0, None, None
        )
        try:
            for expression in expressions:
                self._call("nvrtcAddNameExpression", program, expression.encode())
            flags = [flag.encode() for flag in (f"--gpu-architecture={target}", *options)]
            if self._library.nvrtcCompileProgram(
                program, len(flags), (c_char_p * len(flags))(*flags)
            ):
                log = self._fetch(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
                raise CompileError(f"{name} does not compile:\n{log}")
            symbols = [self._symbol(program, expression) for expression in expressions]
            if target.startswith("sm_"):
                return Compiled(self._fetch(program, "CUBIN"), symbols)
            return Compiled(self._fetch(program, "PTX").rstrip(b"\0"), symbols)
        finally:
            self._call("nvrtcDestroyProgram", byref(program))

    def _symbol(self, program: c_void_p, expression: str) -> str:
        symbol = c_char_p()
        self._call("nvrtcGetLoweredName", program, expression.encode(), byref(symbol))
        return (symbol.value or b"").decode()

    def _fetch(self, program: c_void_p, what: str) -> bytes:
        size = c_size_t()
        self._call(f"nvrtcGet{what}Size", program, byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self._call(f"nvrtcGet{what}", program, buffer)
        return buffer.raw

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._library, function)(*arguments):
            raise RuntimeError(f"{function}: {self._library.nvrtcGetErrorString(status).decode()}")
