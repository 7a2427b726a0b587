"""Build and run with `python setup.py build_ext --inplace && python main.py`."""

from setuptools import Extension, setup

import tensorcore as tc

extension = Extension(
    "integral",
    ["integral.cpp"],
    include_dirs=[tc.get_include()],
    extra_compile_args=["-std=c++17"],
)
setup(name="integral", ext_modules=[extension])
