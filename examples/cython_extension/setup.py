"""Build and run with `python setup.py build_ext --inplace && python main.py`."""

from Cython.Build import cythonize
from setuptools import Extension, setup

extension = Extension(
    "distances",
    ["distances.pyx"],
    extra_compile_args=["-O3", "-fopenmp"],
    extra_link_args=["-fopenmp"],
)
setup(name="distances", ext_modules=cythonize([extension], build_dir="build"))
