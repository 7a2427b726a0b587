"""Functions at the paths that NumPy gives them, which is where xarray looks."""

from tensorcore.lib import stride_tricks

__all__ = ["stride_tricks"]
