"""Views that reach an element more than once."""

from tensorcore._tensor.shifting import sliding_window_view

__all__ = ["sliding_window_view"]
