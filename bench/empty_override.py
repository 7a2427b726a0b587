"""A library that does nothing, to measure what NumPy spends on reaching an override."""

import numpy as np


class Empty:
    # A built-in that takes any arguments: a Python function would overstate NumPy's share.
    __array_ufunc__ = __array_function__ = "".format

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return self.array


asarray = Empty
