"""Chooses the instruction set, and loads the kernels that were compiled for it."""

from cpython.pycapsule cimport PyCapsule_GetPointer

import importlib
import os

cdef extern from *:
    """
    #ifdef __x86_64__
    #define TC_HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define TC_HAS(feature) 0
    #endif
    #define TC_HAS_AVX2 (TC_HAS("avx2") && TC_HAS("fma") && TC_HAS("bmi2"))
    #define TC_HAS_AVX512 (TC_HAS_AVX2 && TC_HAS("avx512f") && TC_HAS("avx512bw") \\
                           && TC_HAS("avx512cd") && TC_HAS("avx512dq") && TC_HAS("avx512vl"))
    """
    const bint TC_HAS_AVX2, TC_HAS_AVX512

SUPPORTED = ("baseline", "avx2", "avx512")[:1 + <int>TC_HAS_AVX2 + <int>TC_HAS_AVX512]
ISA = os.environ.get("TENSORCORE_ISA") or SUPPORTED[-1]
if ISA not in SUPPORTED:
    raise ImportError(f"TENSORCORE_ISA is {ISA!r}, but this processor runs {', '.join(SUPPORTED)}")


cdef void* kernel_table(str family) except NULL:
    """The struct behind `TABLE` in kernels/<family>.pyx.tp. Modules are never unloaded."""
    module = importlib.import_module(f"tensorcore._cpu.kernels.{family}_{ISA}")
    return PyCapsule_GetPointer(module.TABLE, NULL)
